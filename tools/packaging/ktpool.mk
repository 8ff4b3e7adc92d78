# SPDX-License-Identifier: GPL-2.0
#
# A module builds against the installed ktpool with this line in its Kbuild:
#
#	include ktpool/ktpool.mk

ktpool_symvers := $(wildcard @SYMVERS@)

subdir-ccflags-y += -I@INCLUDE@
# This is what catches a policy that lacks its BIT().
subdir-ccflags-y += -Wenum-conversion
KBUILD_EXTRA_SYMBOLS += $(ktpool_symvers)

# "make clean" reads no kernel configuration, and needs no ktpool either.
ifdef CONFIG_MODULES
ifeq ($(ktpool_symvers),)
$(error ktpool is not built for Linux $(KERNELRELEASE): install linux-headers-$(KERNELRELEASE), \
	then run "dkms autoinstall -k $(KERNELRELEASE)" or ktpool's "make install KVER=$(KERNELRELEASE)")
endif
endif
