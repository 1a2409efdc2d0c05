/*
 * kvm_toucher COMMAND
 *
 * Has 16 MiB of which a KVM guest, and nothing else, uses the second half between
 * two runs of COMMAND. Those accesses show only through the MMU notifier.
 */
#include <linux/kvm.h>
#include <sys/ioctl.h>

#include "common.h"

#define SIZE (16UL << 20)

/* for (eax = 8M; eax != 16M; eax += 4K) ebx = *eax; hlt; and again */
static const unsigned char code[] = {
	0xb8, 0x00, 0x00, 0x80, 0x00, 0x8b, 0x18, 0x05, 0x00, 0x10, 0x00, 0x00,
	0x3d, 0x00, 0x00, 0x00, 0x01, 0x75, 0xf2, 0xf4, 0xeb, 0xea,
};

static int control(int fd, unsigned long request, void *argument)
{
	int result = ioctl(fd, request, argument);

	if (result < 0)
		err(1, "ioctl %lx", request);
	return result;
}

int main(int argc, char **argv)
{
	char *memory = map_or_die(-1, SIZE);
	struct kvm_userspace_memory_region region = {
		.memory_size = SIZE,
		.userspace_addr = (uintptr_t)memory,
	};
	struct kvm_segment flat = { .limit = ~0U, .present = 1, .db = 1, .s = 1, .g = 1, .type = 3 };
	struct kvm_regs regs = { .rflags = 2 };
	int vm = control(open_or_die("/dev/kvm", O_RDWR), KVM_CREATE_VM, NULL), cpu;
	struct kvm_sregs sregs;

	memset(memory, 1, SIZE);
	memcpy(memory, code, sizeof(code));
	control(vm, KVM_SET_USER_MEMORY_REGION, &region);
	cpu = control(vm, KVM_CREATE_VCPU, NULL);
	control(cpu, KVM_GET_SREGS, &sregs);
	sregs.cr0 |= 1;
	sregs.cs = sregs.ds = sregs.es = sregs.ss = flat;
	sregs.cs.type = 11;
	control(cpu, KVM_SET_SREGS, &sregs);
	control(cpu, KVM_SET_REGS, &regs);

	for (int round = 0; round < 2; round++) {
		control(cpu, KVM_RUN, NULL);
		if (system(argv[1]))
			return 1;
	}
	return 0;
}
