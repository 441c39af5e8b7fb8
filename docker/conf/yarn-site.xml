<configuration xmlns:xi="http://www.w3.org/2001/XInclude">
  <property><name>yarn.resourcemanager.hostname</name><value>hadoop-master.bobbin.test</value></property>
  <property><name>yarn.resourcemanager.connect.retry-interval.ms</name><value>1000</value></property>
  <property><name>yarn.application.classpath</name><value>/etc/hadoop,/opt/hadoop/lib/*</value></property>
  <property><name>yarn.nodemanager.resource.memory-mb</name><value>4096</value></property>
  <property><name>yarn.nodemanager.log-dirs</name><value>/var/lib/hadoop/userlogs</value></property>
  <property><name>yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage</name><value>99</value></property>
  <xi:include href="/etc/hadoop/security.xml"/>
</configuration>
