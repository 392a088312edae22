"""Making a file that only its owner can read, from the moment that it exists."""

import ctypes
import sys
from pathlib import Path

if sys.platform != "win32":

    def create_owner_only(path: Path) -> None:
        """An empty file. Raises OSError, also if the name is taken."""
        path.touch(0o600, exist_ok=False)

else:  # Windows ignores the mode, and a new file takes on its folder's permissions
    from ctypes import byref, wintypes

    _OWN_TOKEN, _TOKEN_USER = wintypes.HANDLE(-4), 1  # GetCurrentProcessToken(), and what is asked of it
    _SDDL_REVISION, _GENERIC_WRITE, _CREATE_NEW, _NORMAL = 1, 0x40000000, 1, 0x80
    _kernel, _security = (ctypes.WinDLL(name, use_last_error=True) for name in ("kernel32", "advapi32"))
    _kernel.CreateFileW.restype = ctypes.c_ssize_t

    class _Attributes(ctypes.Structure):
        _fields_ = (("size", wintypes.DWORD), ("descriptor", wintypes.LPVOID), ("inherit", wintypes.BOOL))

    def _check(succeeded: object) -> None:
        if not succeeded:
            raise ctypes.WinError(ctypes.get_last_error())

    def _user() -> str:
        """The user's own id. "The owner" would be all administrators, in a program run as one."""
        found, text = (wintypes.LPVOID * 32)(), wintypes.LPWSTR()  # a pointer to the id, and room for that
        size = wintypes.DWORD(ctypes.sizeof(found))
        _check(_security.GetTokenInformation(_OWN_TOKEN, _TOKEN_USER, found, size, byref(size)))
        _check(_security.ConvertSidToStringSidW(wintypes.LPVOID(found[0]), byref(text)))
        try:
            return str(text.value)
        finally:
            _kernel.LocalFree(text)

    def create_owner_only(path: Path) -> None:
        """An empty file. Raises OSError, also if the name is taken."""
        descriptor, rights = wintypes.LPVOID(), f"D:P(A;;FA;;;{_user()})"  # P: nothing from the folder
        parse = _security.ConvertStringSecurityDescriptorToSecurityDescriptorW
        _check(parse(rights, _SDDL_REVISION, byref(descriptor), None))
        try:
            attributes = byref(_Attributes(ctypes.sizeof(_Attributes), descriptor, False))
            handle = _kernel.CreateFileW(str(path), _GENERIC_WRITE, 0, attributes, _CREATE_NEW, _NORMAL, None)
            _check(handle != -1)
            _kernel.CloseHandle(wintypes.HANDLE(handle))
        finally:
            _kernel.LocalFree(descriptor)
