# SPDX-License-Identifier: GPL-2.0
#
# Write each ```c block of some Markdown pages to a file in dist/, and a
# Kbuild that compiles them. Errors name the page and its line.

BEGIN {
	kbuild = "dist/Kbuild"
	print "ccflags-y := -include $(src)/../tools/testing/lint/example.h" >kbuild
}

/^ *```/ { file = "" }
file != "" { print >file }

/^ *```c *$/ {
	file = "dist/example" ++count ".c"
	printf "#line %d \"%s\"\n", FNR + 1, FILENAME >file
	print "obj-m += example" count ".o" >kbuild
}
