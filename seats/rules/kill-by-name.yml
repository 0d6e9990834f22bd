id: kill-by-name
severity: P2
message: Processes are killed by name
note: >-
  The name also matches processes of other runs and other people, and the command succeeds on any of them, so
  it does not show that this run's own process has stopped.
fix: Keep the id of the process that was started, and kill that one.
file_has: pkill|killall
variants:
  - language: bash
    rule:
      kind: command
      regex: '^(sudo |xargs |trap .)?([^ ]*/)?(killall |pkill( [^ ]+)* (-[a-z0-9]*f[a-z]*|--full) )'
    examples:
      match:
        - pkill -f server.py || true
        - sudo pkill -9 -f node
        - killall node
        - trap 'pkill -f server' EXIT
      no_match:
        - kill "$pid"
        - pkill -P "$pid"
        - echo "never use killall here"
  - language: python
    rule:
      kind: call
      regex: &spawns >-
        (?x)^( \$ | (([A-Za-z_]+|require\([^()]*\))\.)?
        (run|call|check_call|check_output|Popen|system|exec|execa|execSync|execFile|execFileSync|spawn|spawnSync|Command|CommandContext)
        \([\ \n\[f]*(ctx,\ )?(.(ba)?sh.,\ \[?.-c.,\ )? )
        ["'`](sudo\ )?(killall["'`\ ]|pkill["'`\ ][^)]*-f["'`\ ])
    examples:
      match:
        - subprocess.run(["pkill", "-f", "server.py"])
        - os.system(f"killall {name}")
      no_match:
        - assert refuses("killall node")
  - language: javascript
    rule: {kind: call_expression, regex: *spawns}
    examples:
      match:
        - execSync('pkill -f vite')
        - await $`pkill -f vite`
        - require('child_process').execSync('killall node')
      no_match:
        - expect(refuses('killall node')).toBe(true)
  - language: go
    rule: {kind: call_expression, regex: *spawns}
    examples:
      match:
        - exec.Command("pkill", "-f", "server").Run()
        - exec.Command("sh", "-c", "killall server").Run()
      no_match:
        - cmd.Process.Kill()
