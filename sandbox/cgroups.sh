# shellcheck shell=bash
# Gives a node a cgroup tree of its own. The enter_* functions print the folders that they made.

cgroup_version() { if [[ -f /sys/fs/cgroup/cgroup.controllers ]]; then echo v2; else echo v1; fi; }

# A child of the caller's own cgroups, so that the caller's limits still bound the pods.
enter_cgroup_v1() { # NAME
  local controllers path root child file
  while IFS=: read -r _ controllers path; do
    root=/sys/fs/cgroup/${controllers#name=}
    [[ -f $root/cgroup.procs ]] || continue
    child=$root$path/$1
    mkdir -p "$child" && echo "$child"
    if [[ $controllers == cpuset ]]; then
      for file in cpus mems; do cat "$root$path/cpuset.$file" >"$child/cpuset.$file"; done
    fi
    echo 0 >"$child/cgroup.procs"
  done < <(cat /proc/self/cgroup)
}

mount_cgroup_v1() {
  local controllers
  mount -t tmpfs tmpfs /sys/fs/cgroup
  while IFS=: read -r _ controllers _; do
    [[ -n $controllers ]] || continue
    mkdir "/sys/fs/cgroup/${controllers#name=}"
    mount -t cgroup -o "${controllers/name=/none,name=}" cgroup "/sys/fs/cgroup/${controllers#name=}"
  done </proc/self/cgroup
}

delegate_controllers() { # CGROUP
  local controller controllers
  read -ra controllers <"$1/cgroup.controllers"
  for controller in "${controllers[@]}"; do echo "+$controller" >"$1/cgroup.subtree_control"; done
}

# A v2 cgroup that holds processes, as the caller's does, cannot pass controllers on. The root can.
enter_cgroup_v2() { # NAME
  delegate_controllers /sys/fs/cgroup
  mkdir -p "/sys/fs/cgroup/$1" && echo "/sys/fs/cgroup/$1"
  echo 0 >"/sys/fs/cgroup/$1/cgroup.procs"
}

# For the same reason the node's own processes move to a leaf.
mount_cgroup_v2() {
  mount -t cgroup2 cgroup2 /sys/fs/cgroup
  mkdir -p /sys/fs/cgroup/init
  echo 0 >/sys/fs/cgroup/init/cgroup.procs
  delegate_controllers /sys/fs/cgroup
}
