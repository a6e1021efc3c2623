"""Writes one byte from each of many stacks, at an offset that stands for that stack.

Prints "OFFSET<tab>CALLS<tab>FRAMES" for each, as the interpreter itself sees them. With an
argument, it waits for the end of its input first.
"""

import asyncio
import collections
import ctypes
import os
import sys
import threading
import zlib

FD = os.open("stacks", os.O_WRONLY | os.O_CREAT)
LEDGER = []
LIBC = ctypes.CDLL(None)


def offset_of(frame):
    frames = []
    while frame:
        code = frame.f_code
        name = getattr(code, "co_qualname", code.co_name)
        file = os.path.basename(code.co_filename)
        frames.append(f"{f'<module {file}>' if name == '<module>' else name} "
                      f"({file}:{frame.f_lineno})")
        frame = frame.f_back
    text = ";".join(reversed(frames))
    LEDGER.append(text)
    return zlib.crc32(text.encode())


def mark(*_):
    return os.pwrite(FD, b"x", offset_of(sys._getframe())) - 1


def print_ledger():
    for text, calls in collections.Counter(LEDGER).items():
        sys.stdout.buffer.write(f"{zlib.crc32(text.encode())}\t{calls}\t{text}\n".encode())
    sys.stdout.flush()


class Orders:
    def __init__(self):
        mark()

    def __del__(self):
        mark()

    @property
    def größe(self):
        return mark()

    def 保存(self):
        def inner():
            return [mark() for _ in range(2)]

        return (
            inner(),
            self.größe,
        )

    def 𠀋(self):
        mark()


def numbers():
    try:
        yield mark()
    except KeyError:
        yield mark()


def delegate():
    yield from numbers()


def generators():
    running = delegate()
    next(running)
    running.throw(KeyError())
    sum(mark() for _ in range(2))


async def fetch():
    mark()
    await asyncio.sleep(0)
    mark()


async def serve():
    await asyncio.gather(fetch(), fetch())
    await fetch()
    await asyncio.get_running_loop().run_in_executor(None, mark)


def descend(depth):
    return descend(depth - 1) if depth else mark()


def in_threads():
    threads = [threading.Thread(target=lambda n=n: [descend(n) for _ in range(50)])
               for n in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def from_c():
    callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(mark)
    LIBC.qsort((ctypes.c_int * 2)(), ctypes.c_size_t(2), ctypes.c_size_t(4), callback)
    thread = ctypes.c_ulong()
    LIBC.pthread_create(ctypes.byref(thread), None, callback, None)
    LIBC.pthread_join(thread, None)
    sorted([1, 2], key=mark)


def short_lived(kind):
    """Each code object dies before the next is made, which mostly gets all its addresses."""
    for n in range(100):
        scope = {"mark": mark}
        exec(f"def {kind}_{n:03}(): mark()", scope)
        scope.pop(f"{kind}_{n:03}")()
    for n in range(100):
        exec(compile("mark()", f"{kind}_{n:03}.py", "exec"))
    for n in range(100):
        exec("pass\n" + "\n" * n + "mark()")


def in_child():
    child = os.fork()
    if child == 0:
        LEDGER.clear()
        short_lived("forked")
        print_ledger()
        os._exit(0)
    os.waitpid(child, 0)


def imported():
    with open("plugin.py", "w") as module:
        module.write("import __main__\n" + "x = 1\n" * 1500 + "\n" * 300 + "__main__.mark()\n")
    sys.path.insert(0, ".")
    __import__("plugin")


if sys.argv[1:]:
    print("waiting", file=sys.stderr, flush=True)
    sys.stdin.read()
in_child()
short_lived("parent")
for _ in range(40):  # Enough for the interpreter to specialise the calls.
    Orders().保存()
Orders().𠀋()
generators()
descend(300)
imported()
asyncio.run(serve())
in_threads()
from_c()
print_ledger()
