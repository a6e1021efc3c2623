/*
 * What the eBPF program and its reader share: the values of the maps, and the ring's records.
 *
 * A call is one small record. What repeats is sent once, ahead of it, into a slot that later calls
 * refer to: a thread's name, its files, and stacks. Ids are those of the reader's pid namespace.
 */
#ifndef RECORD_BPF_PROTOCOL_H
#define RECORD_BPF_PROTOCOL_H

#include "stack/unwind/rule_data.h"

enum {
    SYSCALL_NUMBER_LIMIT = 512,
    COMM_SIZE = 16,
    STREAM_COUNT = 3,
    STACK_PAGE_SIZE = 4096,
    PATH_PIECE_SIZE = 4096,
    SAVED_REGISTER_COUNT = 34, /* Room for any processor's struct user_regs_struct. */
    STACKS_IN_SET = 16,
    MAX_KERNEL_RULES = 1 << 17,
};

enum call_action {
    ACTION_NONE,
    ACTION_IO,
    ACTION_OPEN,
    ACTION_CHDIR,
    ACTION_EXEC,
    ACTION_MAP,
    ACTION_PROTECT,
    ACTION_REMAP,
    ACTION_RENAME, /* It may change the path of a file that is open, in any process. */
};

/* Where a call says how many bytes it asks for. */
enum size_form {
    SIZE_ABSENT,
    SIZE_IN_ARG,
    SIZE_IN_VECTOR,
    SIZE_IN_MESSAGE,
    SIZE_IN_MESSAGES,
};

/* The arguments go by position, and are negative if there is none. */
struct watched_call {
    uint8_t action;        /* enum call_action */
    uint8_t syscall;       /* Its syscall_index. */
    int8_t descriptor_arg; /* Of an open, the folder. The path follows it. */
    int8_t source_arg;     /* Of a copy. */
    uint8_t size_form;     /* enum size_form */
    int8_t size_arg;
    uint8_t padding[2];
};

/* The reader maps it, and sets all but `pid_level`. */
struct control {
    uint64_t code_address_mask; /* As in struct arch. */
    uint32_t takes_calls;
    uint32_t may_throttle;
    uint32_t is_reader_asleep;
    uint32_t pid_level; /* How deep the reader's pid namespace is nested. */
    uint32_t page_size;
    uint32_t ring_size;
    uint32_t sets_per_cpu; /* A power of two. */
    uint32_t padding;
    struct watched_call watched[SYSCALL_NUMBER_LIMIT];
};

/* One for each processor. */
struct cpu_tally {
    uint64_t calls;          /* Whether or not they could be sent. */
    uint64_t lost_calls;     /* The ring was full. */
    uint64_t lost_side_band; /* Forks, execs, exits and mappings. */
    uint64_t stuck_position; /* Where the reader was when it was last waited for, */
    uint64_t stuck_since;    /* and since when. */
    uint64_t next_look;      /* After so many calls, the ring's room is looked at again. */
    uint64_t padding[2];
};

/* Tells one opening of a file from any other. */
struct opening {
    uint64_t address; /* Of its struct file; 0 if the descriptor is not open. */
    uint64_t inode;
};

/* A process is recorded if its first thread has one of these. */
struct process_mark {
    /* Processes with one number have the same code mapped. 0 records nothing before an exec. */
    uint64_t space;
    uint64_t awaited_position; /* In the ring, past a binary that the reader has yet to open. */
    struct opening streams[STREAM_COUNT]; /* As they were when the recording began. */
    uint32_t has_streams;
    uint32_t is_astray; /* The reader missed a mapping, so its stacks cannot be read. */
};

/* The contents of a binary, as the kernel can tell them apart. A zeroed one is anonymous memory. */
struct code_id {
    uint64_t inode;
    uint64_t change_time;
    uint64_t size;
    uint32_t device;
    uint32_t generation;
};

/* The key of a struct unwind_rule. In anonymous memory, the position is always 0. */
struct code_position {
    struct code_id code;
    uint64_t position;
};

/* Each thread has these. */
enum name_slot {
    DESCRIPTOR_SLOTS = 16, /* The first ones, by the descriptor's last bits. */
    SLOT_OF_SOURCE = DESCRIPTOR_SLOTS,
    SLOT_OF_FOLDER,
    SLOT_OF_NEW_FOLDER,
    SLOT_OF_ARGUMENT, /* A path as the program gave it. */
    SLOT_OF_CODE,
    NAME_SLOTS,
};

enum record_kind {
    RECORD_CALL,
    RECORD_THREAD,
    RECORD_NAME,
    RECORD_CHDIR,
    RECORD_STACK,
    RECORD_STACK_PAGE,
    RECORD_STACK_COPY,
    RECORD_FORK,
    RECORD_EXEC,
    RECORD_EXIT,
    RECORD_MAPPING,
};

/* Every record starts with it. An exec and an exit have no more, and `tid` is their process's. */
struct record_head {
    uint8_t kind;
    uint8_t flags;
    uint16_t cpu;
    int32_t tid;
};

enum call_flag {
    CALL_HAS_ENTRY = 1 << 0,
    CALL_HAS_REQUESTED = 1 << 1,
    CALL_HAS_MESSAGE_BYTES = 1 << 2,
};

enum {
    STACK_JUST_SENT = 0xffffff, /* The last one from this processor, which has no slot. */
    STACK_UNKNOWN = 0xfffffe,
};

struct call_record {
    struct record_head head;
    uint64_t time;
    uint64_t duration;
    uint64_t requested;
    uint64_t message_bytes;
    int32_t result;
    int32_t fd;
    int32_t source_fd;
    uint32_t stack : 24; /* A slot. */
    uint32_t syscall : 8;
};

struct thread_record {
    struct record_head head;
    int32_t pid;
    char comm[COMM_SIZE];
};

enum name_flag {
    NAME_IS_FIRST_PIECE = 1 << 0,
    NAME_IS_LAST_PIECE = 1 << 1,
    NAME_IS_PSEUDO = 1 << 2, /* It is in no folder, as a socket is. Its one part is no path. */
    NAME_IS_TMPFILE = 1 << 3,
    NAME_IS_UNREADABLE = 1 << 4,
};

/* Text follows: an argument as it is, or the parts of a path, last first and each with its NUL. */
struct name_record {
    struct record_head head;
    struct opening opening;
    uint64_t top; /* Stands for the folder that the path starts at. */
    int32_t fd;
    uint32_t file_system; /* Its magic number. */
    uint8_t slot;
    uint8_t streams; /* 1 << fd, for each standard stream that was this opening. */
    uint8_t padding[6];
};

/* The new folder is in its slot. It was named by an argument, or else is the old one's slot. */
struct chdir_record {
    struct record_head head;
    uint32_t has_argument;
};

/* The addresses follow, leaf first, as in struct frame_state. The last may be in no code. */
struct stack_record {
    struct record_head head;
    uint32_t slot;
    uint32_t reached_root;
};

/* Part of the copy that this processor's next struct copy_record is about. */
struct page_record {
    struct record_head head;
    uint64_t address;
    uint32_t size;
    uint32_t is_first;
    char bytes[STACK_PAGE_SIZE];
};

/* A stack that the kernel could not walk. */
struct copy_record {
    struct record_head head;
    uint32_t page_count;
    uint32_t lacks_rule; /* If so, the next three say where. */
    struct code_position missing;
    uint64_t missing_address;
    uint64_t is_exact_address;
    uint64_t registers[SAVED_REGISTER_COUNT];
};

struct fork_record {
    struct record_head head; /* Of the new process. */
    int32_t parent_pid;
};

enum mapping_kind {
    MAPPING_OF_FILE, /* Its name is in the slot for code. */
    MAPPING_ANONYMOUS,
    MAPPING_VDSO,
    MAPPING_UNKNOWN, /* The address space was locked, or the range is too wide to search. */
};

struct mapping_record {
    struct record_head head; /* Its `flags` are an enum mapping_kind. */
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    uint32_t device;
    uint32_t generation;
    uint64_t size;   /* Of the file, */
    int64_t seconds; /* and when it was last written to. */
    int64_t nanoseconds;
};

#endif
