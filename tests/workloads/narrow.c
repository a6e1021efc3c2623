/* For 32-bit x86, without libc. Its exit has the number that write has in 64-bit programs. */

__asm__(".globl _start\n_start: mov $1, %eax\n xor %ebx, %ebx\n mov $99, %edx\n int $0x80\n");
