# SPDX-License-Identifier: GPL-2.0
#
# make [O=DIR]    builds ktpoolctl, here or in DIR
# make install    honours DESTDIR, PREFIX and the directories below
# make uninstall
#
# It is C23, and needs GCC 16 or later.
# Debian packages: pkgconf libinih-dev libjansson-dev libncurses-dev libsmartcols-dev
# inih must have the run-time options that Debian gives it, such as ini_max_line.

O		?= .
PREFIX		?= /usr/local
BINDIR		?= $(PREFIX)/bin
MANDIR		?= $(PREFIX)/share/man
COMPLETIONDIR	?= $(PREFIX)/share/bash-completion/completions
UDEVRULESDIR	?= $(PREFIX)/lib/udev/rules.d

CFLAGS		?= -O2 -g
PKG_CONFIG	?= pkg-config

version_file	:= ../../VERSION
version		:= $(strip $(file <$(version_file)))
libraries	:= inih jansson ncurses smartcols
objects		:= $(patsubst %.c,$(O)/%.o,$(wildcard *.c))
own_flags	= -std=gnu23 -D_GNU_SOURCE -DVERSION='"$(version)"' \
		  -Wall -Wextra -Wshadow -Wmissing-prototypes \
		  -Wno-unused-parameter -Wno-missing-field-initializers \
		  $(shell $(PKG_CONFIG) --cflags $(libraries))

program		:= $(DESTDIR)$(BINDIR)/ktpoolctl
manual		:= $(DESTDIR)$(MANDIR)/man8/ktpoolctl.8
completion	:= $(DESTDIR)$(COMPLETIONDIR)/ktpoolctl
rule		:= $(DESTDIR)$(UDEVRULESDIR)/90-ktpool.rules

.PHONY: all libraries install uninstall clean
all: $(O)/ktpoolctl

libraries:
	@$(PKG_CONFIG) --print-errors --exists $(libraries) || { \
		echo "ktpoolctl needs: $$(sed -n 's/^# Debian packages: //p' Makefile)" >&2; exit 1; }
	@mkdir -p $(O)

$(O)/ktpoolctl: $(objects)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(shell $(PKG_CONFIG) --libs $(libraries)) -lm $(LDLIBS)

$(O)/%.o: %.c ktpoolctl.h $(version_file) | libraries
	$(CC) $(own_flags) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

install: all
	install -D -m 755 $(O)/ktpoolctl "$(program)"
	install -D -m 644 ktpoolctl.8 "$(manual)"
	install -D -m 644 completion.bash "$(completion)"
	install -D -m 644 90-ktpool.rules "$(rule)"
	sed -i 's|@VERSION@|$(version)|' "$(manual)"
	sed -i 's|@BINDIR@|$(BINDIR)|' "$(rule)"

uninstall:
	rm -f "$(program)" "$(manual)" "$(completion)" "$(rule)"

clean:
	rm -f $(O)/ktpoolctl $(objects)
