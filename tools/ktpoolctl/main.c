// SPDX-License-Identifier: GPL-2.0
/* ktpoolctl: the command line. */
#include <getopt.h>
#include <limits.h>

#include "ktpoolctl.h"

#define SHORT_OPTIONS	":jsi:hV"
constexpr int HELP_WIDTH = 72;
constexpr double MIN_INTERVAL = 0.1;
constexpr double MAX_INTERVAL = 3600.0;

static const struct command {
	const char *name;
	const char *synopsis;
	const char *options;	/* the letters of those that it takes */
	int min_args, max_args;
	int (*run)(char **args, const struct options *options);
	const char *summary;
} commands[] = {
	{ "list", "[--json]", "j", 0, 0, cmd_list,
	  "one line for each pool (the default)" },
	{ "show", "[--json] POOL", "ji", 1, 1, cmd_show,
	  "what a pool runs, and what limits it" },
	{ "top", "[--interval SECONDS]", "i", 0, 0, cmd_top,
	  "a live view, the troubled pools first" },
	{ "set", "[--save] POOL KEY=VALUE...", "s", 2, INT_MAX, cmd_set,
	  "change settings, all of them or none" },
	{ "apply", "[POOL...]", "", 0, INT_MAX, cmd_apply,
	  "give pools their saved settings" },
	{ "reset", "POOL...", "", 1, INT_MAX, cmd_reset,
	  "start the latency figures afresh" },
	{ "metrics", "[FILE]", "", 0, 1, cmd_metrics,
	  "Prometheus text; FILE is replaced atomically" },
};

static const struct option long_options[] = {
	{ "json",	no_argument,		NULL, 'j' },
	{ "save",	no_argument,		NULL, 's' },
	{ "interval",	required_argument,	NULL, 'i' },
	{ "help",	no_argument,		NULL, 'h' },
	{ "version",	no_argument,		NULL, 'V' },
	{}
};

static void settings_list(void)
{
	size_t column = 0;
	const char *key;
	json_t *value;

	if (!settings_known()) {
		puts("\nThe settings are listed here while the ktpool module is loaded.");
		return;
	}
	printf("\nSettings (size_range sets the first two):");
	json_object_foreach(settings_known(), key, value) {
		if (!column || column + strlen(key) >= HELP_WIDTH)
			column = printf("\n ");
		column += printf(" %s", key);
	}
	putchar('\n');
}

static int usage_print(void)
{
	puts("Usage: ktpoolctl [COMMAND] [OPTION...]\n"
	     "Inspect and tune the kernel's ktpool thread pools.\n\nCommands:");
	for (size_t i = 0; i < countof(commands); i++)
		printf("  %s %-*s  %s\n", commands[i].name, 29 - (int)strlen(commands[i].name),
		       commands[i].synopsis, commands[i].summary);
	puts("\nOptions:\n"
	     "  -j, --json              print JSON\n"
	     "  -s, --save              keep the settings in " SAVED_FILE " too\n"
	     "  -i, --interval SECONDS  how long show and top measure (default 1)\n"
	     "  -h, --help              print this text\n"
	     "  -V, --version           print the version");
	settings_list();
	puts("\nPOOL is a name, or a shell pattern in quotes such as 'kcryptd-*'.\n"
	     "Example: ktpoolctl set --save io core_size=8 max_size=16\n"
	     "See ktpoolctl(8).");
	return EXIT_SUCCESS;
}

static int interval_parse(char *text)
{
	char *end;
	double seconds = strtod(trim(text), &end);

	if (*end || !(seconds >= MIN_INTERVAL && seconds <= MAX_INTERVAL))
		die(EXIT_USAGE, "the interval is from %g to %g seconds, not '%s'", MIN_INTERVAL,
		    MAX_INTERVAL, text);
	return seconds * 1000 + 0.5;
}

/* getopt's own message would print the word as it is, control characters and all. */
static void option_refuse(const char *word)
{
	char letter[] = { '-', optopt, '\0' };

	die(EXIT_USAGE, "there is no option '%s'; see 'ktpoolctl --help'",
	    optopt && !strchr(SHORT_OPTIONS, optopt) ? letter : word);
}

static const struct command *command_find(const char *name)
{
	for (size_t i = 0; i < countof(commands); i++)
		if (!strcasecmp(name, commands[i].name))
			return &commands[i];
	die(EXIT_USAGE, "there is no command '%s'; see 'ktpoolctl --help'", name);
}

static bool usage_fits(const struct command *command, const struct options *options, int n)
{
	return n >= command->min_args && n <= command->max_args &&
	       (!options->json || strchr(command->options, 'j')) &&
	       (!options->save || strchr(command->options, 's')) &&
	       (!options->interval_ms || strchr(command->options, 'i'));
}

static int run(int argc, char **argv)
{
	const struct command *command;
	struct options options = {};
	int letter;

	while ((letter = getopt_long(argc, argv, SHORT_OPTIONS, long_options, NULL)) != -1) {
		switch (letter) {
		case 'j':
			options.json = true;
			break;
		case 's':
			options.save = true;
			break;
		case 'i':
			options.interval_ms = interval_parse(optarg);
			break;
		case 'h':
			return usage_print();
		case 'V':
			puts("ktpoolctl " VERSION);
			return EXIT_SUCCESS;
		case ':':
			die(EXIT_USAGE, "%s needs a value", argv[optind - 1]);
		default:
			option_refuse(argv[optind - 1]);
		}
	}
	command = command_find(optind < argc ? trim(argv[optind++]) : "list");
	if (!usage_fits(command, &options, argc - optind))
		die(EXIT_USAGE, "usage: ktpoolctl %s %s", command->name, command->synopsis);
	options.interval_ms = options.interval_ms ?: 1000;
	return command->run(argv + optind, &options);
}

static void *allocate(size_t size)
{
	return must(malloc(size));
}

int main(int argc, char **argv)
{
	int status;

	/* With this, no jansson call can fail for lack of memory. */
	json_set_alloc_funcs(allocate, free);
	status = run(argc, argv);
	if (fflush(stdout) || ferror(stdout))
		die(EXIT_FAILURE, "cannot write the output: %m");
	return status;
}
