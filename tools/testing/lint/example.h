/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What comes before each C example of the manual. An example holds declarations
 * and functions, never bare statements, and declares whatever else it uses. It
 * is compiled and not linked, so a prototype can stand for the reader's code.
 */
#include <linux/delay.h>
#include <linux/device.h>
#include <linux/interrupt.h>
#include <linux/ktpool.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#pragma GCC diagnostic ignored "-Wmissing-declarations"
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-variable"
