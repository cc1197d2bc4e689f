# A private Slurm cluster of two nodes on loopback, for as long as the shell that
# sources this file lives. Its arrays hold at most two tasks, and it cancels a job
# whose dependency has failed.

cluster_daemons=()

# within SECONDS COMMAND... retries a command until it succeeds.
within() {
  local deadline=$((SECONDS + $1))
  shift
  until "$@"; do
    if [ $SECONDS -ge $deadline ]; then
      echo "gave up waiting for: $*" >&2
      return 1
    fi
    sleep 0.1
  done
}

queue_is_empty() { [ -z "$(squeue --noheader 2>&1)" ]; }
nodes_are_idle() { [ "$(sinfo --noheader --format='%D %T' 2>/dev/null)" = "2 idle" ]; }

daemon() {
  "$@" >>"$cluster/daemons.log" 2>&1 </dev/null &
  cluster_daemons=($! "${cluster_daemons[@]}")
}

# start_cluster DIR uses the three ports from SLURM_PORT up.
start_cluster() {
  cluster=$1
  local port=${SLURM_PORT:-27817} host address
  host=$(hostname -s)
  # The daemons listen on the address of the host's name.
  address=$(getent ahostsv4 "$(hostname)" | awk 'NR == 1 { print $1 }')
  if [[ $address != 127.* ]]; then
    echo "the host's name resolves to $address; the cluster needs a loopback address" >&2
    return 1
  fi
  export SLURM_CONF=$cluster/slurm.conf PATH=$PATH:/usr/sbin
  mkdir -p "$cluster"/{state,node1,node2}
  (umask 077 && head -c 256 /dev/urandom >"$cluster/key")
  touch "$cluster/plugins.conf"
  cat >"$SLURM_CONF" <<EOF
ClusterName=ci
SlurmctldHost=$host($address)
SlurmctldPort=$port
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
# A requeued job waits until its credential has expired.
AuthInfo=socket=$cluster/munge,cred_expire=5
StateSaveLocation=$cluster/state
SlurmdSpoolDir=$cluster/%n
SlurmctldPidFile=$cluster/controller.pid
SlurmdPidFile=$cluster/%n.pid
PlugStackConfig=$cluster/plugins.conf
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0
DependencyParameters=kill_invalid_depend
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
MaxArraySize=2
NodeName=node1 NodeHostname=$host NodeAddr=$address CPUs=4 Port=$((port + 1))
NodeName=node2 NodeHostname=$host NodeAddr=$address CPUs=4 Port=$((port + 2))
PartitionName=ci Nodes=ALL Default=YES
EOF
  daemon munged --foreground --socket="$cluster/munge" --key-file="$cluster/key" \
    --pid-file="$cluster/munge.pid" --seed-file="$cluster/munge.seed"
  within 10 test -S "$cluster/munge"
  daemon slurmctld -D
  daemon slurmd -D -N node1
  daemon slurmd -D -N node2
  within 40 nodes_are_idle
}

stop_cluster() {
  [ ${#cluster_daemons[@]} -gt 0 ] || return 0
  if timeout 5 scancel --partition=ci; then # jobs would outlive the daemons
    within 20 queue_is_empty || true
  fi
  local pid
  for pid in "${cluster_daemons[@]}"; do
    kill "$pid" && wait "$pid" || true
  done
}
