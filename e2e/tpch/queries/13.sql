with made as (
  select o_custkey, count(*) as n from orders where o_comment not like '%special%requests%' group by o_custkey
)
select coalesce(n, 0) as ordered, count(*) as customers
from customer left join made on o_custkey = c_custkey
group by coalesce(n, 0)
order by customers desc, ordered desc
