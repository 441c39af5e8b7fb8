<configuration xmlns:xi="http://www.w3.org/2001/XInclude">
  <property><name>fs.defaultFS</name><value>hdfs://hadoop-master.bobbin.test:8020</value></property>
  <property><name>hadoop.tmp.dir</name><value>/var/lib/hadoop</value></property>
  <xi:include href="/etc/hadoop/security.xml"/>
</configuration>
