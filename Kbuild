# SPDX-License-Identifier: GPL-2.0

subdir-ccflags-y := -I$(src)/include

# KTPOOL_EXTRA names the directories of tests and samples to build as well.
obj-m += ktpool/ $(addsuffix /,$(KTPOOL_EXTRA))
