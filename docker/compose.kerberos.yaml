# Goes on top of compose.yaml: Kerberos, with RPC, HDFS data and the shuffle encrypted.
x-kerberos: &kerberos
  environment:
    KERBEROS: "true"
  volumes:
    - keytabs:/keytabs

services:
  master: *kerberos
  worker1: *kerberos
  worker2: *kerberos
  client: *kerberos

volumes:
  keytabs:
