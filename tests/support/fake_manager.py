"""Stands in for systemctl and launchctl: runs the one service defined in HOME, and logs each call."""

import glob, os, plistlib, shlex, signal, subprocess, sys, time

home = os.environ["HOME"]
call = " ".join(sys.argv[1:])
pid_file = f"{home}/manager.pid"
with open(f"{home}/manager.log", "a") as log:
    print(call, file=log)


def definition():
    for path in glob.glob("Library/LaunchAgents/*.plist", root_dir=home):
        with open(f"{home}/{path}", "rb") as file:
            plist = plistlib.load(file)
        return plist["ProgramArguments"], plist["EnvironmentVariables"]
    command, env = [], {}
    for line in open(f"{home}/.config/systemd/user/cliffcompaction.service"):
        key, _, value = line.replace("%%", "%").partition("=")
        if key == "ExecStart":
            command = shlex.split(value.replace("$$", "$"))
        if key == "Environment":
            env.update([shlex.split(value)[0].split("=", 1)])
    return command, env


if any(verb in call for verb in ["restart", "disable", "bootout"]) and os.path.exists(pid_file):
    os.kill(int(open(pid_file).read()), signal.SIGKILL)
    os.remove(pid_file)
    time.sleep(0.2)
if "restart" in call or "bootstrap" in call:
    command, env = definition()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    service = subprocess.Popen(command, env={"HOME": home, **env}, cwd="/", **quiet)
    open(pid_file, "w").write(str(service.pid))
sys.exit("print" in call and "cliffcompaction" in call and not os.path.exists(pid_file))
