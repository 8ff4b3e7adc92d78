# SPDX-License-Identifier: GPL-2.0

.PHONY: test

test:
	@tools/vm/test.sh $(SUITE)
