# SPDX-License-Identifier: GPL-2.0

KVER ?= $(shell uname -r)
KDIR ?= /lib/modules/$(KVER)/build

.PHONY: modules install clean headers

modules clean: headers
	$(MAKE) -C $(KDIR) M=$(CURDIR) $@

install: modules
	install -D -m 644 -t /lib/modules/$(KVER)/updates *.ko
	/sbin/depmod $(KVER)

headers:
	@test -e $(KDIR)/Makefile || { echo "error: install linux-headers-$(KVER)" >&2; exit 1; }
