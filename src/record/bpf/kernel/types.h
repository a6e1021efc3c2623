/*
 * The members of the kernel's structures that the program reads. libbpf finds each by its name in
 * the running kernel, so neither order nor size matters here. It ignores a tag's "___" and the
 * rest.
 */
#ifndef RECORD_BPF_KERNEL_TYPES_H
#define RECORD_BPF_KERNEL_TYPES_H

#include <linux/bpf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "record/bpf/protocol.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct super_block {
    uint32_t s_dev;
    unsigned long s_magic;
};

struct inode {
    struct super_block *i_sb;
    unsigned long i_ino;
    uint16_t i_mode;
    uint32_t i_rdev;
    int64_t i_size;
    uint32_t i_generation;
    int64_t i_ctime_sec; /* Since 6.11. */
    uint32_t i_ctime_nsec;
    int64_t i_mtime_sec;
    uint32_t i_mtime_nsec;
};

struct timespec64 {
    int64_t tv_sec;
    long tv_nsec;
};

struct inode___6_6 {
    struct timespec64 __i_ctime; /* NOLINT(bugprone-reserved-identifier): the kernel's name. */
    struct timespec64 __i_mtime; /* NOLINT(bugprone-reserved-identifier): likewise, from 6.7. */
};

struct inode___6_1 {
    struct timespec64 i_ctime;
    struct timespec64 i_mtime;
};

struct qstr {
    uint64_t hash_len;
    const unsigned char *name;
};

struct dentry {
    struct dentry *d_parent;
    struct qstr d_name;
    struct inode *d_inode;
    struct super_block *d_sb;
};

struct vfsmount {
    struct dentry *mnt_root;
};

struct mount {
    struct mount *mnt_parent;
    struct dentry *mnt_mountpoint;
    struct vfsmount mnt;
    void *mnt_ns;
};

struct path___kernel {
    struct vfsmount *mnt;
    struct dentry *dentry;
};

struct file {
    struct path___kernel f_path;
    struct inode *f_inode;
    const void *f_op;
    unsigned int f_flags;
    int64_t f_pos;
    void *private_data;
};

struct backing_file {
    struct path___kernel user_path; /* Since 6.7. */
};

struct fdtable {
    unsigned int max_fds;
    struct file **fd;
};

struct files_struct {
    struct fdtable *fdt;
};

struct fs_struct {
    struct path___kernel root;
    struct path___kernel pwd;
};

typedef struct {
    void *vdso;
} mm_context_t;

struct mm_struct {
    unsigned long start_code;
    unsigned long end_code;
    mm_context_t context;
};

struct vm_area_struct {
    unsigned long vm_start;
    unsigned long vm_end;
    unsigned long vm_flags;
    unsigned long vm_pgoff;
    struct file *vm_file;
};

struct upid {
    int nr;
};

struct pid {
    unsigned int level;
    struct upid numbers[1];
};

typedef struct {
    int counter;
} atomic_t;

struct signal_struct {
    atomic_t live;
};

typedef struct {
    unsigned long sig[1];
} sigset_t;

struct sigpending {
    sigset_t signal;
};

struct thread_info {
    unsigned long flags;
    uint32_t status;
};

struct thread_struct {
    unsigned long fsbase;
};

struct task_io_accounting {
    uint64_t read_bytes;
    uint64_t write_bytes;
};

struct task_struct {
    unsigned int flags;
    uint64_t start_time;
    struct task_io_accounting ioac;
    struct thread_info thread_info;
    struct mm_struct *mm;
    struct task_struct *group_leader;
    struct pid *thread_pid;
    char comm[16];
    struct fs_struct *fs;
    struct files_struct *files;
    struct signal_struct *signal;
    struct sigpending pending;
    void *bpf_storage;
    unsigned long sas_ss_sp;
    size_t sas_ss_size;
    struct thread_struct thread;
};

struct in6_addr {
    union {
        uint32_t u6_addr32[4];
    } in6_u;
};

struct sock_common {
    uint32_t skc_daddr;
    uint16_t skc_dport;
    uint16_t skc_num;
    unsigned short skc_family;
    struct in6_addr skc_v6_daddr;
};

struct sock {
    struct sock_common __sk_common; /* NOLINT(bugprone-reserved-identifier): the kernel's name. */
    uint16_t sk_protocol;
    uint16_t sk_type;
    uint32_t sk_max_ack_backlog;
};

struct socket {
    struct sock *sk;
};

struct unix_address {
    int len;
};

struct unix_sock {
    struct unix_address *addr;
    struct sock *peer;
};

struct io_rsrc_node {
    unsigned long file_ptr;
};

struct io_rsrc_data {
    unsigned int nr;
    struct io_rsrc_node **nodes;
};

struct io_file_table {
    struct io_rsrc_data data; /* Since 6.13. */
};

struct io_ring_ctx {
    unsigned int flags;
    uint32_t *sq_array;
    void *sq_sqes;
    unsigned int cached_sq_head;
    unsigned int sq_entries;
    struct io_file_table file_table;
};

struct io_file_table___6_1 {
    unsigned long *files;
};

struct io_ring_ctx___6_1 {
    struct io_file_table___6_1 file_table;
    unsigned int nr_user_files;
};

struct io_cqe {
    uint64_t user_data;
};

struct io_kiocb {
    struct file *file;
    uint8_t opcode;
    uint64_t flags; /* It has 32 bits before 6.9. */
    struct io_cqe cqe;
    struct io_ring_ctx *ctx;
};

#pragma clang attribute pop

/*
 * The verifier checks such a function once and by itself, so it must test its pointers. With the
 * callbacks of bpf_loop and the tracepoint's own, at most 8 functions may be under way at once.
 * Nor does the verifier know anything of its result, and `weak` keeps the compiler from knowing
 * more.
 */
#define GLOBAL __attribute__((noinline, weak))

/* Follows members from a pointer, of whose own expression libbpf must not relocate anything. */
#define READ(pointer, ...)                 \
    ({                                     \
        typeof(pointer) from_ = (pointer); \
        BPF_CORE_READ(from_, __VA_ARGS__); \
    })

/* A pointer that the kernel gave as a number, or one into the recorded program. */
static __always_inline void *as_pointer(uint64_t address)
{
    return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* The reader sets it: see casts.h. The verifier drops the code that it rules out. */
const volatile uint32_t word_type;

/* NOLINTNEXTLINE(performance-no-int-to-ptr): as helpers are declared. */
static void *(*const bpf_rdonly_cast)(const void *address, uint32_t type) = (void *)UNLINKED_CAST;

/*
 * Eight bytes of the kernel's memory, or 0. A cast lets the program load them itself, which costs a
 * fraction of a helper. Any struct that starts with such a number will do.
 */
static __always_inline uint64_t kernel_word(const void *address)
{
    if (word_type)
        return (uint64_t)((const struct timespec64 *)bpf_rdonly_cast(address, word_type))->tv_sec;
    uint64_t word;
    bpf_probe_read_kernel(&word, sizeof word, address);
    return word;
}

/* A step of a hash, whose high bits are the good ones. */
static __always_inline uint64_t mix(uint64_t hash, uint64_t number)
{
    return (hash ^ number) * 0x9e3779b97f4a7c15;
}

/* Keeps the compiler from testing a copy of a number, which older verifiers cannot follow. */
static __always_inline uint64_t opaque(uint64_t number)
{
    __asm__ volatile("" : "+r"(number));
    return number;
}

#endif
