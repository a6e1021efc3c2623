// Writes from C code that Go calls. The second function uses the frame pointer for other things.
package main

/*
#include <fcntl.h>
#include <unistd.h>
static char block[4321];
static volatile long sink;

__attribute__((noinline)) void save(void)
{
	int fd = open("/dev/null", O_WRONLY);
	sink = write(fd, block, sizeof block) + close(fd);
}

__attribute__((noinline)) void scramble(void)
{
	register long borrowed __asm__("rbp") = 1;
	__asm__ volatile("" : "+r"(borrowed));
	sink = write(2, block, 0);
	__asm__ volatile("" : "+r"(borrowed));
}
*/
import "C"

import "time"

//go:noinline
func store() { C.save() }

//go:noinline
func mix() { C.scramble() }

func main() {
	for round := 0; round < 3; round++ {
		store()
		mix()
		time.Sleep(20 * time.Millisecond)
	}
}
