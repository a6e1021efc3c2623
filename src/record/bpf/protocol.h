/*
 * What the eBPF program and its reader share: the values of the maps, and the ring's records.
 *
 * A call is one small record. What repeats is sent once, ahead of it, into a slot that later calls
 * refer to: a thread's name, its files, and stacks. Ids are those of the reader's pid namespace.
 */
#ifndef RECORD_BPF_PROTOCOL_H
#define RECORD_BPF_PROTOCOL_H

#include "runtime/plan.h"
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
    OPCODE_LIMIT = 128,
    GO_IMAGE_SLOTS = 1 << 14,
    ADDRESS_SIZE = 112, /* Room for a struct sockaddr_un. */
};

enum {
    UNLINKED_CAST = 0x74736163 /* The number of no helper: see casts.h. */
};

/* A fault can come while a call's stack is being walked, so each has its own room on a processor.
 */
enum lane {
    LANE_OF_CALLS,
    LANE_OF_FAULTS,
    LANE_COUNT,
    FAULT_SETS = 8, /* Of remembered stacks. They follow the processor's others. */
};

enum call_action {
    ACTION_NONE,
    ACTION_IO,
    ACTION_PATH,
    ACTION_OPEN,
    ACTION_CHDIR,
    ACTION_AIO_SUBMIT,
    ACTION_EXIT,
    ACTION_EXEC,
    /* The rest need only the exit. */
    ACTION_RING_ENTER,
    ACTION_AIO_REAP,
    ACTION_CONNECT,
    ACTION_ACCEPT,
    ACTION_MAP,
    ACTION_PROTECT,
    ACTION_REMAP,
    ACTION_WATCH, /* Only its flags matter. */
};

enum watch_flag {
    WATCH_RENAMES = 1 << 0, /* It may change the path of a file that is open, in any process. */
    WATCH_QUIETLY = 1 << 1, /* It only names a file, and needs no stack. */
    WATCH_WRITES = 1 << 2,
    WATCH_ADDRESS = 1 << 3, /* It may have the address of a peer. */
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
    uint8_t flags;         /* enum watch_flag */
    uint8_t size_form;     /* enum size_form */
    int8_t descriptor_arg; /* Or the folder of its path. */
    int8_t source_arg;     /* Of a copy; or the folder of `old_path_arg`. */
    int8_t size_arg;
    int8_t offset_arg; /* USES_POSITION if it has none, and goes by the descriptor's. */
    int8_t path_arg;
    int8_t old_path_arg;
    int8_t options_arg;
    uint8_t padding[5];
};

enum {
    USES_POSITION = -3
};

/* The reader maps it, and sets all but what the program learn_surroundings does. */
struct control {
    uint64_t code_address_mask; /* As in struct arch. */
    uint64_t start_time;        /* Of an attachment. An older thread has been charged before. */
    int64_t fresh_since;        /* Seconds since 1970. A file written since may not last. */
    uint32_t takes_calls;
    uint32_t may_throttle;
    uint32_t is_reader_asleep;
    uint32_t pid_level;   /* How deep the reader's pid namespace is nested. */
    uint32_t counts_disk; /* The kernel was built with its counters of storage. */
    uint32_t has_plans;   /* Some process has a runtime. */
    uint32_t has_go;      /* Some process has Go code, which may call C. */
    uint32_t page_size;
    uint32_t ring_size;
    uint32_t sets_per_cpu; /* A power of two. */
    uint32_t traces_cqes;  /* The tracepoint of completions has the entry, and not its members. */
    struct watched_call watched[SYSCALL_NUMBER_LIMIT];
    struct watched_call ring_requests[OPCODE_LIMIT];
    struct watched_call aio_requests[OPCODE_LIMIT];
    uint8_t may_have_go[GO_IMAGE_SLOTS]; /* By the last bits of a process's image. */
};

/* One for each processor. */
struct cpu_tally {
    uint64_t calls;          /* Whether or not they could be sent. */
    uint64_t lost_calls;     /* The ring was full. */
    uint64_t lost_side_band; /* Forks, execs, exits and mappings. */
    uint64_t stuck_position; /* Where the reader was when it was last waited for, */
    uint64_t stuck_since;    /* and since when. */
    uint64_t next_look;      /* After so many calls, the ring's room is looked at again. */
    uint64_t other_events;   /* As `calls`: faults, and all that is said of requests. */
    uint64_t lost_others;
    uint64_t charged; /* As in struct disk_proof. */
    uint64_t charged_at_exec;
    uint64_t padding[6];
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
    uint64_t image; /* The `space` at its exec. Its forks keep it, and it is the key of its plan. */
    uint64_t awaited_position; /* In the ring, past what the reader must look up in the process. */
    uint64_t awaits_fresh_binary;
    uint64_t mapped_position;             /* In the ring, past its last mapping. */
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
    /* Not 0 for its code in anonymous memory: where the area before that ends in the file. */
    uint64_t moved_after;
};

/* The key of a struct unwind_rule. In generated code, the position is always 0. */
struct code_position {
    struct code_id code;
    uint64_t position;
};

enum {
    MAX_PLANS = 1 << 12,
    WORDS_IN_RUN = 32,
    MAX_LEARNED_WORDS = 1 << 13, /* Of one stack. */
    MAX_LEARNED_RUNS = 1 << 15,
};

/*
 * Of a stack's first run, its space, ip and sp. Else `space` is 0, and `place` is the id of the run
 * before; or a place_in_run, with the `value` that differed there.
 */
struct learned_key {
    uint64_t space;
    uint64_t place;
    uint64_t value;
};

static inline uint64_t place_in_run(uint32_t id, uint32_t index)
{
    return id | (uint64_t)(index + 1) << 32;
}

struct learned_word {
    uint64_t address; /* As in struct witness. */
    uint64_t value;
};

struct learned_run {
    uint32_t id;
    uint16_t count;
    uint16_t is_last;
    struct learned_word words[WORDS_IN_RUN];
};

/* Each thread has these. */
enum name_slot {
    DESCRIPTOR_SLOTS = 16, /* The first ones, by the descriptor's last bits. */
    SLOT_OF_SOURCE = DESCRIPTOR_SLOTS,
    SLOT_OF_FOLDER,
    SLOT_OF_NEW_FOLDER,
    SLOT_OF_ARGUMENT, /* A path as the program gave it. */
    SLOT_OF_OLD_ARGUMENT,
    SLOT_OF_CODE,
    SLOT_OF_MAPPED,
    SLOT_OF_COMPLETED, /* The first of COMPLETED_SLOTS, for the files of io_uring's completions. */
    COMPLETED_SLOTS = 4,
    NAME_SLOTS = SLOT_OF_COMPLETED + COMPLETED_SLOTS,
};

enum {
    WORKING_FOLDER = -100 /* AT_FDCWD */
};

/* The slot of a call's descriptor, or of the folder of its path. */
static inline uint32_t slot_of_descriptor(int32_t fd, int has_path)
{
    return has_path && fd == WORKING_FOLDER ? SLOT_OF_FOLDER : (uint32_t)fd % DESCRIPTOR_SLOTS;
}

enum file_kind {
    KIND_OTHER,
    KIND_SEEKABLE,
    KIND_STREAM,
    KIND_SOCKET, /* From here on, a struct peer_record follows the name. */
    KIND_DATAGRAMS,
};

enum record_kind {
    RECORD_CALL,
    RECORD_THREAD,
    RECORD_NAME,
    RECORD_CHDIR,
    RECORD_STACK,
    RECORD_STACK_PAGE,
    RECORD_STACK_COPY,
    RECORD_PYTHON_TEXT,
    RECORD_PYTHON_STACK,
    RECORD_FORK,
    RECORD_EXEC,
    RECORD_EXIT,
    RECORD_MAPPING,
    RECORD_PEER,
    RECORD_LISTENER,
    RECORD_FAULT,
    RECORD_REQUEST,
    RECORD_BATCH,
    RECORD_PUNT,
    RECORD_COMPLETION,
};

/*
 * Every record starts with it. An exec and an exit have no more, and `tid` is their process's. For
 * the four records of stacks, `flags` are the lane.
 */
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
    CALL_HAS_OFFSET = 1 << 3,
    CALL_IS_SYNCHRONOUS = 1 << 4,
    CALL_HAS_FILE = 1 << 5,    /* In the slot of arguments; or for a fault, of mapped files. */
    CALL_HAS_ADDRESS = 1 << 6, /* Its peer is in the slot of arguments. */
};

enum {
    STACK_JUST_SENT = 0xffffff, /* The last one from this processor, which has no slot. */
    STACK_UNKNOWN = 0xfffffe,
    STACK_LEARNED = 0x100000, /* Plus the id of a learned stack's last run. Slots are below. */
    LAST_LEARNED_ID = STACK_UNKNOWN - STACK_LEARNED - 1,
    STACK_NOT_SENT = -1, /* Only within the kernel. */
};

/*
 * A fault has the bytes that it fetched in `disk`, and those that it dirtied in `requested`.
 * A batch is the end of the syscall that submitted requests, and gives them their stack.
 */
struct call_record {
    struct record_head head;
    uint64_t time;
    uint64_t duration;
    uint64_t requested;
    union {
        uint64_t message_bytes;
        uint64_t offset;
    };
    uint64_t disk; /* What the thread was charged since its last record. */
    int32_t result;
    int32_t fd;
    int32_t source_fd;
    uint32_t stack : 24; /* A slot. */
    uint32_t syscall : 8;
};

/* Tells requests apart, as far as their program does. */
struct request_key {
    uint64_t ring; /* The address of a ring, or of a context of AIO. */
    uint64_t user_data;
    uint64_t id; /* The address of the kernel's request or the program's iocb; 0 if not known. */
};

enum request_flag {
    REQUEST_IS_FIXED = 1 << 0, /* These are the bits of the entry's own flags. */
    REQUEST_IS_LINKED = 1 << 2 | 1 << 3,
    REQUEST_SELECTS_BUFFER = 1 << 5,
    REQUEST_SKIPS_SUCCESS = 1 << 6,
    REQUEST_IS_POLLED = 1 << 8, /* A kernel thread has taken it from the ring. */
};

struct request_record {
    struct call_record call;
    struct request_key key;
    uint32_t flags;    /* enum request_flag */
    uint32_t overhead; /* What each result counts besides the data. */
    uint64_t place;    /* In the array of io_submit. */
};

enum completion_flag {
    COMPLETION_IS_OF_AIO = 1 << 0,
    COMPLETION_HAS_MORE = 1 << 1, /* A multishot request goes on. */
    COMPLETION_HAS_FILE = 1 << 2,
};

/* A punt, which hands a request to one of the kernel's workers, has only the key. */
struct completion_record {
    struct record_head head;
    struct request_key key;
    uint64_t time;
    uint64_t disk;         /* As in struct call_record. */
    uint64_t workers_disk; /* The same for the process's workers. */
    int32_t result;
    uint8_t syscall; /* Where the key has a kernel's request. */
    uint8_t slot;
};

struct peer_record {
    struct record_head head; /* Its `flags` are the slot. */
    uint16_t family, type, protocol;
    uint16_t is_accepted; /* It may be, even if this says no: see struct listener_record. */
    uint32_t remote_size, local_size;
    _Alignas(8) char remote[ADDRESS_SIZE];
    char local[ADDRESS_SIZE];
};

/* Sockets that are accepted with a backlog of 0 look like any other, so their port is sent. */
struct listener_record {
    struct record_head head;
    uint32_t port;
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
    uint64_t top;         /* Stands for the folder that the path starts at. */
    int32_t fd;           /* For an argument, that of its folder. */
    uint32_t file_system; /* Its magic number. */
    uint8_t slot;
    uint8_t streams; /* 1 << fd, for each standard stream that was this opening. */
    uint8_t kind;    /* enum file_kind */
    uint8_t padding[5];
};

/* The new folder is in its slot. */
struct chdir_record {
    struct record_head head;
    int32_t fd; /* That it was given; or WORKING_FOLDER, if it was named by an argument. */
};

struct walked_frame {
    uint64_t address; /* As in struct frame_state. */
    uint64_t height;  /* As in struct placed_frame. */
};

/* The frames follow, leaf first. The last may be in no code. */
struct stack_record {
    struct record_head head;
    uint32_t slot;
    uint16_t reached_root;
    uint16_t could_not_read;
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

    /* These are set if the process's plan needs the reader, and else `space` is 0. */
    uint64_t space, image;
    uint64_t time;
    uint64_t has_epoch, epoch;
};

/* The object follows. */
struct python_text_record {
    struct record_head head; /* Its `flags` are an enum code_text. */
    uint64_t code;
    int32_t first_line;
    uint16_t minor, is_free_threaded;
};

/* The entries follow. With the native stack, they become this processor's last one. */
struct python_stack_record {
    struct record_head head;
    uint64_t native;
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
    uint64_t image;
    uint64_t binary; /* A hash of the file and the offset: the key of its plan. */
    uint64_t size;   /* Of the file, */
    int64_t seconds; /* and when it was last written to. */
    int64_t nanoseconds;
};

#endif
