<configuration xmlns:xi="http://www.w3.org/2001/XInclude">
  <property><name>mapreduce.framework.name</name><value>yarn</value></property>
  <property><name>mapreduce.application.classpath</name><value>/etc/hadoop,/opt/hadoop/lib/*</value></property>
  <property><name>mapreduce.jobhistory.address</name><value>hadoop-master.bobbin.test:10020</value></property>
  <property><name>mapreduce.jobhistory.webapp.address</name><value>hadoop-master.bobbin.test:19888</value></property>
  <xi:include href="/etc/hadoop/security.xml"/>
</configuration>
