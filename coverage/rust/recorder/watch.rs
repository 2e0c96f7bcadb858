//! Loaded into each test's process, to note the files, variables and programs that it asks the C library for.
//!
//! It appends to the file that `LANEHAND_RUST_USED` names: a letter, a name and a zero byte for each use. It neither
//! allocates nor locks, since it may be called from an allocator, or after a fork.
#![no_std]
#![allow(clippy::missing_safety_doc, reason = "each is the C library's function of that name")]

use core::ffi::{c_char, c_int, c_uint, c_void, CStr};
use core::sync::atomic::{AtomicPtr, AtomicU64, Ordering::Relaxed};
use core::{mem, ptr};

type Text = *const c_char;
type Any = *mut c_void;

const LOADED: u8 = b'l';
const READ: u8 = b'r';
const WRITE: u8 = b'w';
const PROBE: u8 = b'p';
const VARIABLE: u8 = b'v';
const START: u8 = b's';

const RTLD_NEXT: Any = -1isize as Any;
const AT_FDCWD: c_int = -100;
const ENOSYS: c_int = 38;
const O_WRONLY: c_int = 0o1;
const O_RDWR: c_int = 0o2;
const TO_APPEND: c_int = O_WRONLY | 0o100 | 0o2000 | 0o2000000;
const LONGEST_PATH: usize = 4096;

#[link(name = "c")]
#[link(name = "dl")]
unsafe extern "C" {
    static environ: *const Text;
    fn __errno_location() -> *mut c_int;
    fn abort() -> !;
    fn close(fd: c_int) -> c_int;
    fn dlsym(handle: Any, name: Text) -> Any;
    fn getcwd(into: *mut u8, size: usize) -> *mut u8;
    fn readlink(path: *const u8, into: *mut u8, size: usize) -> isize;
    fn setenv(name: Text, value: Text, overwrite: c_int) -> c_int;
    fn snprintf(into: *mut u8, size: usize, format: Text, ...) -> c_int;
    fn unsetenv(name: Text) -> c_int;
    fn write(fd: c_int, bytes: *const u8, size: usize) -> isize;
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe { abort() }
}

static LOG: AtomicPtr<c_char> = AtomicPtr::new(ptr::null_mut());
/// The hashes of recent notes, so that a loop does not write one again and again.
static NOTED: [AtomicU64; 4096] = [const { AtomicU64::new(0) }; 4096];

#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: unsafe extern "C" fn() = at_load;

unsafe extern "C" fn at_load() {
    unsafe {
        LOG.store(variable(c"LANEHAND_RUST_USED").cast_mut(), Relaxed);
        // The programs that a test starts are given what the user had in its place.
        match variable(c"LANEHAND_RUST_PRELOAD") {
            own if own.is_null() => 0,
            own if *own == 0 => unsetenv(c"LD_PRELOAD".as_ptr()),
            own => setenv(c"LD_PRELOAD".as_ptr(), own, 1),
        };
        note(LOADED, AT_FDCWD, c"watch".as_ptr());
    }
}

unsafe fn variable(name: &CStr) -> Text {
    unsafe {
        let mut entries = environ;
        while !entries.is_null() && !(*entries).is_null() {
            if let Some([b'=', value @ ..]) = CStr::from_ptr(*entries).to_bytes().strip_prefix(name.to_bytes()) {
                return value.as_ptr().cast();
            }
            entries = entries.add(1);
        }
        ptr::null()
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn getenv(name: Text) -> Text {
    unsafe {
        note(VARIABLE, AT_FDCWD, name);
        variable(CStr::from_ptr(name))
    }
}

/// Leaves the path of a descriptor's folder at the start of `into`, or else an empty one.
unsafe fn find_folder(folder: c_int, into: &mut [u8; LONGEST_PATH]) {
    let mut link = [0; 32];
    unsafe {
        if folder == AT_FDCWD {
            getcwd(into.as_mut_ptr(), into.len());
        } else {
            snprintf(link.as_mut_ptr(), link.len(), c"/proc/self/fd/%d".as_ptr(), folder);
            readlink(link.as_ptr(), into.as_mut_ptr(), into.len() - 1);
        }
    }
}

unsafe fn note(kind: u8, folder: c_int, name: Text) {
    let log = LOG.load(Relaxed);
    unsafe {
        if log.is_null() || name.is_null() || *name == 0 {
            return;
        }
        let error = *__errno_location();
        let mut above = [0; LONGEST_PATH];
        if matches!(kind, READ | WRITE | PROBE) && *name != b'/' as c_char {
            find_folder(folder, &mut above);
        }
        let format = if above[0] == 0 { c"%c%s%s" } else { c"%c%s/%s" };
        let mut line = [0; 2 * LONGEST_PATH];
        snprintf(line.as_mut_ptr(), line.len(), format.as_ptr(), c_int::from(kind), above.as_ptr(), name);
        let line = CStr::from_ptr(line.as_ptr().cast()).to_bytes_with_nul();
        if !is_repeated(line) {
            let file = open64(log, TO_APPEND, 0o600);
            write(file, line.as_ptr(), line.len());
            close(file);
        }
        *__errno_location() = error;
    }
}

/// Whether a note has been written twice. The first may be the runner's own.
fn is_repeated(line: &[u8]) -> bool {
    let step = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100000001b3);
    let hash = line.iter().fold(0xcbf29ce484222325, step);
    let slot = &NOTED[hash as usize % NOTED.len()];
    let before = slot.load(Relaxed);
    slot.store(if before == hash || before == !hash { !hash } else { hash }, Relaxed);
    before == !hash
}

/// A file that is only written is no input.
unsafe fn note_open(flags: c_int, folder: c_int, name: Text) {
    unsafe {
        if flags & O_WRONLY == 0 {
            note(READ, folder, name);
        }
        if flags & (O_WRONLY | O_RDWR) != 0 {
            note(WRITE, folder, name);
        }
    }
}

unsafe fn note_stream(mode: Text, name: Text) {
    unsafe {
        let flags = match CStr::from_ptr(mode).to_bytes() {
            [_, b'+', ..] | [_, _, b'+', ..] => O_RDWR,
            [b'r', ..] => 0,
            _ => O_WRONLY,
        };
        note_open(flags, AT_FDCWD, name);
    }
}

/// Defines functions that make a note, and then call their namesake. Where that is missing, they fail with `or`.
macro_rules! watch {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty, or $failed:expr => $note:expr;)*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($($argument: $type),*) -> $result {
            static REAL: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());
            unsafe {
                $note;
                if REAL.load(Relaxed).is_null() {
                    REAL.store(dlsym(RTLD_NEXT, concat!(stringify!($name), "\0").as_ptr().cast()), Relaxed);
                }
                match mem::transmute::<Any, Option<unsafe extern "C" fn($($type),*) -> $result>>(REAL.load(Relaxed)) {
                    Some(real) => real($($argument),*),
                    None => {
                        *__errno_location() = ENOSYS;
                        $failed
                    }
                }
            }
        }
    )*};
}

watch! {
    open(path: Text, flags: c_int, mode: c_uint) -> c_int, or -1 => note_open(flags, AT_FDCWD, path);
    open64(path: Text, flags: c_int, mode: c_uint) -> c_int, or -1 => note_open(flags, AT_FDCWD, path);
    openat(at: c_int, path: Text, flags: c_int, mode: c_uint) -> c_int, or -1 => note_open(flags, at, path);
    openat64(at: c_int, path: Text, flags: c_int, mode: c_uint) -> c_int, or -1 => note_open(flags, at, path);
    fopen(path: Text, mode: Text) -> Any, or ptr::null_mut() => note_stream(mode, path);
    fopen64(path: Text, mode: Text) -> Any, or ptr::null_mut() => note_stream(mode, path);
    opendir(path: Text) -> Any, or ptr::null_mut() => note(READ, AT_FDCWD, path);
    statx(at: c_int, path: Text, flags: c_int, mask: c_uint, into: Any) -> c_int, or -1 => note(PROBE, at, path);
    stat64(path: Text, into: Any) -> c_int, or -1 => note(PROBE, AT_FDCWD, path);
    lstat64(path: Text, into: Any) -> c_int, or -1 => note(PROBE, AT_FDCWD, path);
    mkdir(path: Text, mode: c_uint) -> c_int, or -1 => note(WRITE, AT_FDCWD, path);
    rmdir(path: Text) -> c_int, or -1 => note(WRITE, AT_FDCWD, path);
    unlink(path: Text) -> c_int, or -1 => note(WRITE, AT_FDCWD, path);
    unlinkat(at: c_int, path: Text, flags: c_int) -> c_int, or -1 => note(WRITE, at, path);
    symlink(target: Text, path: Text) -> c_int, or -1 => note(WRITE, AT_FDCWD, path);
    rename(from: Text, to: Text) -> c_int, or -1 => for path in [from, to] { note(WRITE, AT_FDCWD, path) };
    execvp(program: Text, arguments: Any) -> c_int, or -1 => note(START, AT_FDCWD, program);
    posix_spawnp(id: Any, program: Text, actions: Any, options: Any, arguments: Any, env: Any) -> c_int, or ENOSYS
        => note(START, AT_FDCWD, program);
}
