<configuration>
  <!-- Each site file includes this one, since its own defaults outrank core-site.xml. With Kerberos, start replaces it. -->
  <property><name>yarn.nodemanager.aux-services</name><value>mapreduce_shuffle</value></property>
</configuration>
