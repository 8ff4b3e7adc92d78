# SPDX-License-Identifier: GPL-2.0
#
# The commands for people; see "make help". The kernel's make reads Kbuild.

KVER	?= $(shell uname -r)
KDIR	?= /lib/modules/$(KVER)/build
PREFIX	?= /usr/local
export PREFIX

# The kernel that KDIR is for, as its "uname -r" would say.
release	= $(shell cut -d '"' -f 2 $(KDIR)/include/generated/utsrelease.h)
# Where the ktpool.mk that is installed finds the symbols of each kernel's ktpool.
symvers	?= $(PREFIX)/lib/ktpool/$$(KERNELRELEASE)/Module.symvers

MAKEFLAGS += --no-print-directory
.PHONY: $(shell sed -n 's/^\([a-z-]*\):\( .*\)\?$$/\1/p' Makefile)

##Building

module: headers ## ktpool.ko, for the running kernel or KVER= or KDIR=; the default
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

ktpoolctl: ## the operator's tool
	$(MAKE) -C tools/ktpoolctl

docs: ## the API reference, as dist/api/index.html
	@tools/packaging/api-docs.sh

deb: ## the ktpool-dkms and ktpoolctl packages, in dist/
	@tools/packaging/deb.sh

clean: ## remove what was built in this directory
	$(MAKE) -C tools/ktpoolctl clean
	rm -rf dist
	find . -name .git -prune -o -type f \( -name '*.[os]' -o -name '*.ko' -o -name '*.mod' \
		-o -name '*.mod.c' -o -name '.*.cmd' -o -name modules.order \
		-o -name Module.symvers \) -exec rm {} +

headers:
	@test -e $(KDIR)/Makefile || { echo "error: no kernel headers in $(KDIR):" \
		"install linux-headers-$(KVER), or name a built kernel with KDIR=" >&2; exit 1; }

##Installing, under DESTDIR= and PREFIX=

install: install-module install-client ## the module, what clients build with, and ktpoolctl
	$(MAKE) -C tools/ktpoolctl install

install-module: module ## only the module, as after a kernel upgrade
	install -D -m 644 -t "$(DESTDIR)/lib/modules/$(release)/updates" ktpool/ktpool.ko
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/lib/ktpool/$(release)" Module.symvers
	$(if $(DESTDIR),,/sbin/depmod $(release))

install-client:
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/include/ktpool/linux" include/linux/ktpool.h
	install -m 644 tools/packaging/ktpool.mk "$(DESTDIR)$(PREFIX)/include/ktpool"
	sed -i 's|@INCLUDE@|$(PREFIX)/include/ktpool|; s|@SYMVERS@|$(symvers)|' \
		"$(DESTDIR)$(PREFIX)/include/ktpool/ktpool.mk"
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/ktpool/template" \
		$(addprefix tools/samples/template/,Kbuild Makefile dkms.conf hello.c)
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/ktpool/port" tools/port/*.py tools/port/*.cocci
	install -t "$(DESTDIR)$(PREFIX)/share/ktpool/port" tools/port/ktpool-port
	install -d "$(DESTDIR)$(PREFIX)/bin"
	ln -sf ../share/ktpool/port/ktpool-port "$(DESTDIR)$(PREFIX)/bin"
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/man/man1" tools/port/ktpool-port.1
	sed -i 's|@VERSION@|$(file <VERSION)|' "$(DESTDIR)$(PREFIX)/share/man/man1/ktpool-port.1"

uninstall: ## all of that, for every kernel; saved tuning stays in /etc/ktpool
	$(MAKE) -C tools/ktpoolctl uninstall
	for module in "$(DESTDIR)"/lib/modules/*/updates/ktpool.ko; do \
		test -e "$$module" || continue; \
		rm "$$module" $(if $(DESTDIR),,&& /sbin/depmod "$$(echo "$$module" | cut -d / -f 4)") \
			|| exit; \
	done
	rm -rf $(foreach dir,include lib share,"$(DESTDIR)$(PREFIX)/$(dir)/ktpool")
	rm -f "$(DESTDIR)$(PREFIX)/bin/ktpool-port" "$(DESTDIR)$(PREFIX)/share/man/man1/ktpool-port.1"

##Running in a QEMU guest; KERNEL= picks one of the kernels of tools/testing/vm/kernel.sh

demo: ## hash a file, or FILE=, on a pool that is tuned as it runs
	@tools/samples/demo.sh "$$FILE"

shell: ## a prompt with the module loaded
	@tools/testing/vm/shell.sh

bench: ## compare ktpool with the kernel's other executors
	@tools/bench/run.sh

##Checking

test: ## KUnit and the guest and host tests, or only SUITE=
	@set -f; tools/testing/vm/test.sh $$SUITE

torture: ## a random load, of MINUTES= and from SEED=
	@tools/testing/torture/run.sh

coverage: ## the lines of ktpool/ that the tests reach; fails under 95%
	@set -f; tools/testing/vm/coverage.sh $$SUITE

mutations: ## put faults into the module one by one; a test must notice each
	@tools/testing/mutations/run.sh

test-all: ## the tests on every kernel and architecture, and the litmus tests
	@tools/testing/vm/matrix.sh

test-drivers: ## convert and test four of Linux's drivers, or only DRIVERS=
	@tools/drivers/test.sh $$DRIVERS

test-install: ## install, boot, upgrade and remove in a Debian system
	@tools/packaging/test/run.sh

lint: ## checkpatch, W=1, sparse, kernel-doc, shellcheck, mypy and the C in the docs
	@tools/testing/lint/run.sh $(CHECK)

help: ## this list
	@awk -F ':.*## ' '/^##/ { print "\n" substr($$0, 3) } \
		/^[a-z-]*:.*## / { printf "  %-15s %s\n", $$1, $$2 }' Makefile
