@echo off
rem Sets up what is missing, then starts Guise with these arguments. "run test" runs the tests instead.
rem packaging\bootstrap.py does the work; this only finds some Python to run it with.
setlocal
set PYTHON="%~dp0.venv\Scripts\python.exe"
%PYTHON% -c "" >nul 2>&1 && goto start
set PYTHON=py -3
%PYTHON% -c "" >nul 2>&1 && goto start
set PYTHON=python
%PYTHON% -c "" >nul 2>&1 && goto start
set PYTHON=uv run --no-project --python 3.11 python
where uv >nul 2>&1 && goto start
echo guise: Python 3.11 or 3.12 is needed. Install it with: winget install Python.Python.3.11 1>&2
exit /b 1

:start
%PYTHON% "%~dp0packaging\bootstrap.py" %*
exit /b %errorlevel%
