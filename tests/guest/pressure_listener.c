/* listener CGROUP COMMAND: prints how often a v1 cgroup's vmpressure was medium or worse. */
#include <sys/eventfd.h>

#include "common.h"

int main(int argc, char **argv)
{
	int event = eventfd(0, EFD_NONBLOCK);
	eventfd_t count = 0;

	if (argc != 3 || chdir(argv[1]))
		errx(2, "usage: listener CGROUP COMMAND");
	if (dprintf(open_or_die("cgroup.event_control", O_WRONLY), "%d %d medium", event,
		    open_or_die("memory.pressure_level", O_RDONLY)) < 0)
		err(1, "cannot listen");
	call_script(argv[2]);
	eventfd_read(event, &count);
	printf("%lu\n", count);
	return 0;
}
