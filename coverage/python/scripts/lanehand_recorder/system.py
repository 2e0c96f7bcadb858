"""The system calls that the recorder relies on, out of reach of tests that fake files or the clock."""

import os
import time
from types import SimpleNamespace

# Tools such as pyfakefs and freezegun replace these wherever they are a module's variables.
real = SimpleNamespace(
    access=os.access,
    fstat=os.fstat,
    getpid=os.getpid,
    kill=os.kill,
    listdir=os.listdir,
    open=os.open,
    read=os.read,
    remove=os.remove,
    stat=os.stat,
    write=os.write,
    time=time.time,
    perf_counter_ns=time.perf_counter_ns,
)
