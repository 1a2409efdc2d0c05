// SPDX-License-Identifier: GPL-2.0
/*
 * The commands of /sys/kernel/debug/lru_gen:
 *
 *	+ memcg_id node_id max_gen_nr [can_swap [force_scan]]
 *	- memcg_id node_id min_gen_nr [swappiness [nr_to_reclaim]]
 *
 * A write is checked whole before any of it runs, so a bad one changes nothing.
 */
#include <linux/debugfs.h>
#include <linux/seq_file.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "../walk/walk.h"
#include "abi.h"

#define MAX_WRITE	SZ_64K
#define SHORTEST_LINE	sizeof("+0 0 0")

/* The two youngest generations count as in use, and cannot be evicted. */
#define NR_YOUNG_GENS	2

/**
 * struct command - one parsed command
 * @verb: '+' or '-'
 * @swappiness: or can_swap; -1 if not given
 * @lruvec: its memcg is held
 * @seq: the generation
 * @option: force_scan or nr_to_reclaim; ULONG_MAX if not given
 */
struct command {
	char verb;
	int swappiness;
	struct lruvec *lruvec;
	unsigned long seq;
	unsigned long option;
};

static char *next_word(char **line)
{
	if (!*line)
		return NULL;
	*line = skip_spaces(*line);
	return **line ? strsep(line, " \t") : NULL;
}

static bool next_number(char **line, unsigned long *value)
{
	char *word = next_word(line);

	return word && !kstrtoul(word, 10, value);
}

static int parse_options(struct command *cmd, char *line)
{
	char *word = next_word(&line);

	cmd->swappiness = -1;
	cmd->option = ULONG_MAX;
	if (!word)
		return 0;

	if (!strcmp(word, "max"))
		cmd->swappiness = MAX_SWAPPINESS + 1;
	else if (kstrtoint(word, 0, &cmd->swappiness) || cmd->swappiness < 0)
		return -EINVAL;
	if (cmd->swappiness > STRATA_SWAPPINESS_LIMIT)
		return -EINVAL;

	word = next_word(&line);
	return (word && kstrtoul(word, 10, &cmd->option)) || next_word(&line) ? -EINVAL : 0;
}

static int parse(struct command *cmd, char *line)
{
	struct mem_cgroup *memcg = NULL;
	unsigned long id, nid;

	cmd->verb = *line++;
	if (cmd->verb != '+' && cmd->verb != '-')
		return -EINVAL;
	if (!next_number(&line, &id) || !next_number(&line, &nid) ||
	    !next_number(&line, &cmd->seq) || parse_options(cmd, line))
		return -EINVAL;
	if (nid >= MAX_NUMNODES || !node_state(nid, N_MEMORY))
		return -EINVAL;

	if (!mem_cgroup_disabled())
		memcg = strata_memcg_get(id);
	if (mem_cgroup_disabled() ? id : !memcg)
		return -EINVAL;
	/* A cgroup with no memory controller may have led to its ancestor. */
	if (mem_cgroup_id(memcg) != id) {
		mem_cgroup_put(memcg);
		return -EINVAL;
	}
	cmd->lruvec = mem_cgroup_lruvec(memcg, NODE_DATA(nid));
	return 0;
}

/* Check @cmd's generation as it will be once the commands from @first have run. */
static int check_seq(const struct command *first, const struct command *cmd)
{
	unsigned long max_seq = READ_ONCE(strata_state(cmd->lruvec)->max_seq);

	for (; first < cmd; first++)
		max_seq += first->verb == '+' && first->lruvec == cmd->lruvec;

	if (cmd->verb == '-')
		return cmd->seq > max_seq - NR_YOUNG_GENS ? -EINVAL : 0;
	if (cmd->seq != max_seq)
		return cmd->seq > max_seq ? -EINVAL : -EEXIST;
	return 0;
}

static int run(const struct command *cmd)
{
	unsigned int flags = STRATA_WALK_SORT;

	if (cmd->verb == '-')
		return strata_evict_generations(cmd->lruvec, cmd->seq, cmd->swappiness,
						cmd->option);

	if (cmd->swappiness < 0 ? strata_vmscan_can_swap(cmd->lruvec) : cmd->swappiness)
		flags |= STRATA_WALK_ANON;
	if (cmd->swappiness <= MAX_SWAPPINESS)
		flags |= STRATA_WALK_FILE;
	if (cmd->option)
		flags |= STRATA_WALK_FORCE;
	lru_add_drain();
	/* The classic LRU needs its accessed bits. */
	return strata_age(cmd->lruvec, cmd->seq, strata_enabled() ? flags : 0);
}

static int run_all(char *text, struct command *cmds)
{
	int i, nr = 0, err = 0;
	char *line;

	while (!err && (line = strsep(&text, ",;\n"))) {
		line = strim(line);
		if (!*line)
			continue;
		err = parse(&cmds[nr], line);
		if (!err)
			err = check_seq(cmds, &cmds[nr++]);
		cond_resched();
	}
	if (!nr)
		return -EINVAL;
	for (i = 0; i < nr && !err; i++)
		err = run(&cmds[i]);
	for (i = 0; i < nr; i++)
		mem_cgroup_put(lruvec_memcg(cmds[i].lruvec));
	return err;
}

static ssize_t write_commands(struct file *file, const char __user *src, size_t len, loff_t *pos)
{
	struct command *cmds;
	char *text;
	int err;

	if (len > MAX_WRITE)
		return -E2BIG;
	text = memdup_user_nul(src, len);
	if (IS_ERR(text))
		return PTR_ERR(text);

	/* One more for a last line with no delimiter, and one for a line that fails. */
	cmds = kvcalloc(len / SHORTEST_LINE + 2, sizeof(*cmds), GFP_KERNEL);
	if (!cmds)
		err = -ENOMEM;
	else if (strlen(text) + 1 < len)
		err = -EINVAL;
	else
		err = run_all(text, cmds);
	kvfree(cmds);
	kfree(text);
	return err ?: len;
}

static const struct file_operations lru_gen_fops = {
	.open = strata_report_open,
	.release = strata_report_release,
	.llseek = seq_lseek,
	.read = seq_read,
	.write = write_commands,
};

static const struct file_operations lru_gen_full_fops = {
	.open = strata_report_open,
	.release = strata_report_release,
	.llseek = seq_lseek,
	.read = seq_read,
};

void __init strata_debugfs_init(void)
{
	debugfs_create_file("lru_gen", 0644, NULL, NULL, &lru_gen_fops);
	debugfs_create_file("lru_gen_full", 0444, NULL, (void *)true, &lru_gen_full_fops);
}
