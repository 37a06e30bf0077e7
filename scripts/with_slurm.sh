#!/bin/sh
# Runs a command beside a one-node Slurm of its own: with_slurm.sh COMMAND...
# It needs Debian's slurm-wlm, and root. This Slurm has no authentication, so it listens on the
# loopback address alone, and is for tests.
set -eu

command -v slurmctld >/dev/null || { echo "Slurm is missing: apt install slurm-wlm" >&2; exit 1; }
state=$(mktemp -d)
host=$(hostname -s)
export SLURM_CONF="$state/slurm.conf"

cat >"$SLURM_CONF" <<EOF
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthType=auth/none
CredType=cred/none
SlurmUser=root
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
StateSaveLocation=$state
SlurmdSpoolDir=$state/spool
SlurmctldLogFile=$state/slurmctld.log
SlurmdLogFile=$state/slurmd.log
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
NodeName=$host NodeAddr=127.0.0.1 CPUs=2
PartitionName=test Nodes=$host Default=YES State=UP
EOF

stop() {
    scancel --partition=test 2>/dev/null || true
    kill $daemons 2>/dev/null || true
    wait
    rm -rf "$state"
}

slurmctld -D >/dev/null 2>&1 &
daemons=$!
slurmd -D -N "$host" >/dev/null 2>&1 &
daemons="$daemons $!"
trap stop EXIT
trap 'exit 130' INT TERM

tries=0
until [ "$(sinfo --noheader --format=%t 2>/dev/null)" = idle ]; do
    tries=$((tries + 1))
    [ "$tries" -lt 30 ] || { echo "Slurm did not start." >&2; tail "$state"/*.log >&2; exit 1; }
    sleep 1
done
COVERAGE_TEST_SLURM=1 "$@"
