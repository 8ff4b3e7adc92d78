#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# ktpool-port: what it converts, what it leaves, and how it treats files.
# "make test-drivers" runs what it makes of real drivers.

# shellcheck source=tools/testing/vm/host-test.sh
. "$(dirname "$0")/../vm/host-test.sh"

need spatch:coccinelle python3 patch
fixtures=$TOP/tools/testing/fixtures/port
kernel=$(tools/testing/vm/kernel.sh stock)
port() { "$TOP/tools/port/ktpool-port" "$@"; }
same() { diff -ru "$@" && echo same; }
fresh() { rm -rf module && cp -r "$fixtures/before" module; }
cd "$tmp"

fresh
port module >module.diff 2>report
passes "without --write, no file changes" same same "$fixtures/before" module
patch -sp1 <module.diff
passes "the diff gives the expected code" same same "$fixtures/after" module
passes "a path through a bottom half is reported" 'mixed.c:18: left .*bottom half' cat report
passes "so is the kernel's own item" "mixed.c:28: left .*'&notify->work'" cat report
passes "and nothing else is left" 'left on the workqueue: 2$' cat report
passes "a limit of one on each CPU gets a note" 'queues.c:21: note: ' cat report
passes "so does an export whose type changes" 'items.c:11: note: card_work is exported' cat report

fresh
chmod 640 module/items.c
passes "--write counts the files" 'files changed: 7;' port --write module
passes "and gives the same code" same same "$fixtures/after" module
passes "with the same mode" '^640$' stat -c %a module/items.c
passes "a second run changes nothing" 'files changed: 0;' port --write module

compile() (
	cd module
	sources=(*.c)
	echo "obj-m := ${sources[*]/%.c/.o}" >Kbuild
	silent kbuild "$kernel" W=1 KCFLAGS="-I$TOP/include" "${sources[@]/%.c/.o}" && ls ./*.o
)
passes "that code compiles without a warning" thread.o compile

cp "$fixtures/stays.c" .
passes "what is unsafe to convert is left alone" 'files changed: 0;' port --write stays.c
cp output report
while IFS=: read -r line reason; do
	passes "it reports: $reason" "^stays.c:$line: left on the workqueue.*$reason" cat report
done < <(grep -n 'reported: ' stays.c | sed -E 's|:.*/\* reported: (.*) \*/|:\1|')

fresh
passes "a header's items stay if a file that uses them is not named" \
	'queues.c:14: left .*: this file uses it too' port module/card.h module/items.c
passes "and they do if the header is not" "'&card->poll' does not belong" port module/items.c
echo 'static bool on_worker(void) { return current_work(); }' >>module/items.c
passes "code that asks whether it is on a worker keeps its items" \
	'\(.*once.*\): current_work would not know' port module

printf '/* \xe9 */\nstatic DECLARE_WORK(work, NULL);' >latin.c
ln -s latin.c link.c
port --write link.c 2>/dev/null
passes "a link is followed, and other bytes are kept" same same latin.c \
	<(printf '/* \xe9 */\n\n#include <linux/ktpool.h>\n\nstatic DEFINE_KTPOOL_TASK(work, NULL, NULL);')
printf '%s\n' 'struct port { struct work_struct work; };' '#define stop(port) flush_work(&(port)->work)' \
	'void f(struct port *port) { stop(port); }' >macro.c
passes "a macro may be given the structure around an item" 'changed: 1; .*workqueue: 0$' port --write macro.c
echo 'void f(struct work_struct *w) { queue_work(); schedule_work(w, ; INIT_WORK(} )) container_of(' >broken.c
passes "broken C is reported and left" 'files changed: 0; places left on the workqueue: [1-9]' port --write broken.c

fresh
mkdir empty
fails "a missing path is named" 'absent.c: no such file' port --write module absent.c
fails "so is a file that is not C" 'report: not a .c or .h file' port --write module report
fails "and a directory with none" 'empty: holds no .c or .h file' port --write module empty
fails "a path is required" 'required: PATH' port --write
fails "a missing spatch is named" 'spatch is missing: install Coccinelle' \
	env PATH="$tmp/empty" "$TOP/tools/port/ktpool-port" --write module
printf '#!/bin/sh\necho out of order >&2\nexit 1\n' >empty/spatch
chmod +x empty/spatch
fails "so is one that fails" 'spatch failed on .*out of order' \
	env PATH="$tmp/empty" "$TOP/tools/port/ktpool-port" --write module
small_files() (ulimit -f 2 && port --write module)
fails "so is a file that cannot be written" 'cannot write .*items.c: File too large' small_files
passes "none of those changed a file, or left one behind" same same "$fixtures/before" module

MAKEFLAGS='' make -s -C "$TOP" install-client DESTDIR="$tmp/stage" PREFIX=/usr
passes "the installed command works" '^\+.*ktpool_create_ordered' stage/usr/bin/ktpool-port module/thread.c
passes "and has its manual" "ktpool $(<"$TOP/VERSION")" cat stage/usr/share/man/man1/ktpool-port.1
