<configuration>
  <!-- With Kerberos, start replaces this file. -->
  <property><name>yarn.nodemanager.aux-services</name><value>mapreduce_shuffle</value></property>
</configuration>
