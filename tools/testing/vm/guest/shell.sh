# shellcheck shell=dash
# SPDX-License-Identifier: GPL-2.0
#
# A prompt with ktpool loaded. The arguments are the terminal's rows and columns.

insmod /modules/ktpool.ko || exit
stty sane rows "$1" cols "$2" </dev/ttyS1
echo 'ktpool is loaded, and the samples are in /modules. Leave with "exit".'
export TERM=xterm TERMINFO=/files/terminfo
# A new session takes the port as its terminal, for Ctrl-C and job control.
setsid sh -c 'exec sh -i </dev/ttyS1' || true
