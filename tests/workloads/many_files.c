/*
 * usage: many_files FOLDER FILES
 * Makes ten calls on each of FILES files, a thousand to a folder: an open, four writes of two
 * sizes, four reads and an unlink. It prints the bytes that it wrote, and read again.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FILES_IN_FOLDER = 1000,
    PIECES = 4,
    HEADER_SIZE = 64,
    BLOCK_SIZE = 1024,
    PATH_SIZE = 4096,
};

static char block[BLOCK_SIZE];

static size_t size_of_piece(int piece)
{
    return piece ? BLOCK_SIZE : HEADER_SIZE;
}

__attribute__((noinline)) long store_object(int file)
{
    long bytes = 0;
    for (int piece = 0; piece < PIECES; piece++)
        bytes += write(file, block, size_of_piece(piece));
    return bytes;
}

__attribute__((noinline)) long verify_object(int file)
{
    long bytes = 0;
    for (int piece = 0; piece < PIECES; piece++)
        bytes += pread(file, block, size_of_piece(piece), bytes);
    return bytes;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    long count = strtol(argv[2], NULL, 10);
    long written = 0;
    char folder[PATH_SIZE / 2];
    char path[PATH_SIZE];
    for (long number = 0; number < count; number++) {
        if (number % FILES_IN_FOLDER == 0) {
            snprintf(folder, sizeof folder, "%s/shard-%04ld", argv[1], number / FILES_IN_FOLDER);
            mkdir(folder, 0700);
        }
        snprintf(path, sizeof path, "%s/object-%07ld.dat", folder, number);
        int file = open(path, O_RDWR | O_CREAT | O_EXCL, 0600);
        long bytes = store_object(file);
        if (file < 0 || verify_object(file) != bytes || close(file) != 0 || unlink(path) != 0)
            return 1;
        written += bytes;
    }
    printf("%ld\n", written);
    return 0;
}
