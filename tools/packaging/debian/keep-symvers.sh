#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# keep-symvers.sh DIR: DKMS deletes its build, but clients need this file of it.

exec install -D -m 644 -t "$1" Module.symvers
