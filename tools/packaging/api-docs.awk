# SPDX-License-Identifier: GPL-2.0
#
# Make a page of kernel-doc's output.

function heading(text, mark) {
	print text
	gsub(/./, mark, text)
	print text "\n"
}

BEGIN { heading("<linux/ktpool.h>", "=") }

# The title of a DOC: comment follows its label, in bold.
/^\.\. _.*:$/ { title = substr($0, 5, length($0) - 5) }
$0 == "**" title "**" { heading(title, "-"); next }

# Unlike C, Sphinx does not let an enum and a function share a name.
/^\.\. c:(function|macro)::/ { print ".. c:namespace:: calls\n" }
/^\.\. c:(enum|struct)::/ { print ".. c:namespace:: NULL\n" }

{ print }
