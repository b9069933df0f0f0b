#!/usr/bin/env bash
# Runs fuzz/array.sbatch on a Slurm of one node. The cluster has namespaces of its own, so its only
# network is loopback, and its daemons end with this script.
if [[ $$ != 1 ]] && ((EUID == 0)); then
  exec unshare --net --uts --pid --mount-proc --kill-child "$0" "$@"
fi
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

((EUID == 0)) || skip "the cluster's namespaces need root"
need slurmctld slurmd sbatch munged mungekey ip
[[ -e $build/regproof-fuzz-pipeline ]] || skip "built without libFuzzer"

# within SECONDS COMMAND...
within() {
  local deadline=$((SECONDS + $1))
  until "${@:2}"; do
    ((SECONDS < deadline)) || fail "waited in vain for: ${*:2}"$'\n'"$(tail -n 20 ./*.log ./*.out)"
    sleep 0.5
  done
}

node_is_idle() {
  [[ $(sinfo --noheader --format=%t 2>/dev/null) == idle ]]
}

queue_is_empty() {
  [[ -z $(squeue --noheader) ]]
}

start_cluster() {
  hostname localhost
  ip link set lo up
  # Slurm's name lookups fail on a machine that has no address but 127.0.0.1.
  ip address add 127.0.0.2/8 dev lo

  chmod 755 .
  mungekey --keyfile="$work/munge.key"
  munged --foreground --socket="$work/munge.socket" --key-file="$work/munge.key" \
    --pid-file="$work/munge.pid" --seed-file="$work/munge.seed" >munge.log 2>&1 &
  within 60 test -S munge.socket

  export SLURM_CONF=$work/slurm.conf
  mkdir state spool
  cat >slurm.conf <<END
ClusterName=regproof
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=8192
PartitionName=all Nodes=localhost Default=YES State=UP
END
  slurmctld -D >slurmctld.log 2>&1 &
  slurmd -D >slurmd.log 2>&1 &
  within 120 node_is_idle
}

# run_array [SLURM OPTION...] -- DIR [FUZZ OPTION...]. It leaves the state of the tasks in `tasks`.
run_array() {
  local options=()
  while [[ $1 != -- ]]; do
    options+=("$1") && shift
  done
  local job
  job=$(sbatch --parsable --array=1-2 --cpus-per-task=1 --output=task-%a.out "${options[@]}" \
    "$sources/fuzz/array.sbatch" "${@:2}")
  within 300 queue_is_empty
  scontrol --oneliner show job "$job" | grep -Eo '(JobState|ExitCode)=[^ ]*' | paste - - >tasks
}

start_cluster
export REGPROOF=$build/regproof

run_array -- "a farm" --time 2 --seed=10
[[ $(grep -c 'COMPLETED.*=0:0' tasks) == 2 ]] || fail "$(cat tasks ./*.out)"
expect task-1.out 'a farm/task-1: 1 job, seed 11$'
expect task-2.out 'a farm/task-2: 1 job, seed 12$'

# Now only the warning before the time limit ends the tasks, which have findings to report.
FAULTY_NAMES=wrong_a,overrun run_array --time=2 -- "a farm" --harness "$build/tests/regproof-fuzz-faulty"
[[ $(grep -c 'FAILED.*=1:0' tasks) == 2 ]] || fail "$(cat tasks ./*.out)"
for log in task-?.out; do
  expect "$log" 'after 1 run'
  expect "$log" '^2 findings in a farm/task-'
done

"$REGPROOF" merge "a farm/all" "a farm"/task-*/ >merged
expect merged '^Added 2 findings, [1-9][0-9]* inputs and 4 runs'
cat merged
scontrol shutdown
