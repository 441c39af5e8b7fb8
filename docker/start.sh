#!/bin/bash
# Runs one host of the cluster: master, worker or client. It ends when any of its daemons does.
set -euo pipefail

domain=bobbin.test
keytab=/var/lib/hadoop/hadoop.keytab
export HADOOP_OPTS=${HADOOP_OPTS:--Xmx512m}

as() { setpriv --reuid "$1" --regid "$1" --init-groups env HOME="/home/$1" USER="$1" "${@:2}"; }
await() { until "$@" >/dev/null 2>&1; do sleep 1; done; }
listening() { (: >"/dev/tcp/hadoop-master.$domain/$1"); }

create_realm() {
  local host service
  rm -f /keytabs/*
  cat >/etc/krb5kdc/kdc.conf <<END
[realms]
  BOBBIN.TEST = {
    max_renewable_life = 7d
  }
END
  kdb5_util create -s -P "$(head -c 24 /dev/urandom | base64)"
  for host in hadoop-{master,worker1,worker2}.$domain; do
    for service in hadoop HTTP; do
      kadmin.local addprinc -randkey "$service/$host"
      kadmin.local ktadd -k "/keytabs/$host" "$service/$host"
    done
  done
  kadmin.local addprinc -randkey alice
  kadmin.local ktadd -k /keytabs/alice alice
  touch /var/lib/krb5kdc/created
}

# log_in USER PRINCIPAL NAME waits for the KDC, and gives the user a keytab and a ticket.
log_in() {
  await listening 88
  install -o "$1" -m 600 "/keytabs/$3" "$keytab"
  as "$1" kinit -kt "$keytab" "$2"
}

secure() {
  cp /etc/hadoop/kerberos.xml /etc/hadoop/security.xml
  if [ "$1" = master ]; then
    [ -e /var/lib/krb5kdc/created ] || create_realm
    krb5kdc -n &
  fi
  if [ "$1" = client ]; then
    keytab=/home/alice/alice.keytab log_in alice alice alice
  else
    log_in hadoop "hadoop/$HOSTNAME" "$HOSTNAME"
  fi
}

master() {
  [ -d /var/lib/hadoop/dfs/name ] || as hadoop hdfs namenode -format
  as hadoop hdfs namenode &
  as hadoop yarn resourcemanager &
  await listening 8020
  as hadoop hdfs dfsadmin -safemode wait
  as hadoop hdfs dfs -Dfs.permissions.umask-mode=000 -mkdir -p /tmp/hadoop-yarn/staging/history
  as hadoop hdfs dfs -mkdir -p /user/alice
  as hadoop hdfs dfs -chown alice /user/alice
  as hadoop mapred historyserver &
}

worker() {
  await listening 8020
  as hadoop hdfs datanode &
  as hadoop yarn nodemanager &
}

client() {
  rm -f /run/ready
  await listening 10020
  await as alice bobbin doctor --timeout 5m
  touch /run/ready
  sleep infinity &
}

case ${1:-} in
  master | worker | client) ;;
  *) echo "usage: start master|worker|client" >&2 && exit 2 ;;
esac
[ -z "${KERBEROS:-}" ] || secure "$1"
"$1"
wait -n
