<allocations>
  <queue name="default"/>
  <queue name="small">
    <maxResources>3072 mb, 3 vcores</maxResources>
    <maxAMShare>-1</maxAMShare>
  </queue>
</allocations>
