@ For 32-bit Arm, without libc. Its getppid has the number that write has on arm64.
    .global _start
_start:
    mov r7, #64
    svc #0
    mov r0, #0
    mov r7, #1
    svc #0
