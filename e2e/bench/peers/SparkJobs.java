import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.collect_set;
import static org.apache.spark.sql.functions.concat_ws;
import static org.apache.spark.sql.functions.explode;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.size;
import static org.apache.spark.sql.functions.split;
import static org.apache.spark.sql.functions.sum;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.StringTokenizer;
import org.apache.hadoop.examples.terasort.TeraInputFormat;
import org.apache.hadoop.examples.terasort.TeraOutputFormat;
import org.apache.hadoop.io.Text;
import org.apache.spark.Partitioner;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import scala.Tuple2;

/** The benchmark's jobs for Spark: SparkJobs JOB ARGUMENT... */
public final class SparkJobs {
  private static final double DAMPING = 0.85;

  public static void main(String[] args) {
    try (JavaSparkContext spark = new JavaSparkContext(new SparkConf().setAppName(args[0]))) {
      // The executor is ready by now. Loading the SQL planner is start-up too.
      SparkSession sql = args[0].endsWith("-sql") ? SparkSession.builder().getOrCreate() : null;
      if (sql != null) {
        sql.sql("select 1").queryExecution().executedPlan();
      }
      long began = System.nanoTime();
      switch (args[0]) {
        case "wordcount" -> countWords(spark, Integer.parseInt(args[3]), args[1], args[2]);
        case "wordcount-sql" -> countWordsInSql(sql, Integer.parseInt(args[3]), args[1], args[2]);
        case "terasort" -> sort(spark, Integer.parseInt(args[3]), args[1], args[2]);
        case "tpch-sql" -> query(sql, args[1], args[2], Arrays.copyOfRange(args, 3, args.length));
        case "pagerank-sql" -> rankPages(sql, args[1], args[2], Integer.parseInt(args[3]));
        default -> throw new IllegalArgumentException("no job is named " + args[0]);
      }
      System.err.println("Seconds without start-up: " + (System.nanoTime() - began) / 1e9);
    }
  }

  private static void query(SparkSession sql, String dir, String statement, String[] tables) {
    for (String table : tables) {
      sql.read().parquet(dir + "/" + table).createOrReplaceTempView(table);
    }
    for (Row row : sql.sql(statement).collectAsList()) {
      System.out.println(row.mkString("\t"));
    }
  }

  /** Keeps the links in memory, partitioned as each round's sums are, so that a round shuffles only those sums. */
  private static void rankPages(SparkSession sql, String in, String out, int rounds) {
    sql.conf().set("spark.sql.shuffle.partitions", 2);
    sql.conf().set("spark.sql.adaptive.enabled", false); // It would hide how the cached tables are partitioned.
    Dataset<Row> edges = sql.read().schema("page string, target string").option("sep", "\t").csv(in);
    Dataset<Row> sources = edges.repartition(col("page")).groupBy("page").agg(collect_set("target").as("targets")).cache();
    Dataset<Row> targets = sources.select(explode(col("targets")).as("page")).distinct();
    Dataset<Row> links = sources.join(targets.hint("shuffle_hash"), "page", "full").repartition(col("page")).cache();
    long pages = links.count();
    sources.unpersist();
    Dataset<Row> ranks = links.withColumn("rank", lit(1.0 / pages));
    Dataset<Row> previous = null;
    for (int round = 0; round < rounds; round++) {
      Dataset<Row> received = ranks
          .select(col("targets"), col("rank").divide(size(col("targets"))).as("share"))
          .select(explode(col("targets")).as("page"), col("share"))
          .groupBy("page").agg(sum("share").as("received")).cache();
      // What no link has passed on is spread over all pages.
      double spread = (1 - DAMPING * received.agg(sum("received")).first().getDouble(0)) / pages;
      ranks = links.join(received.hint("shuffle_hash"), "page", "left")
          .withColumn("rank", coalesce(col("received"), lit(0.0)).multiply(DAMPING).plus(spread));
      if (previous != null) {
        previous.unpersist();
      }
      previous = received;
    }
    ranks.select(concat_ws("\t", col("page"), col("rank"))).write().text(out);
  }

  private static void countWords(JavaSparkContext spark, int reducers, String in, String out) {
    spark.textFile(in)
        .flatMapToPair(SparkJobs::words)
        .reduceByKey(Long::sum, reducers)
        .map(count -> count._1 + "\t" + count._2)
        .saveAsTextFile(out);
  }

  private static Iterator<Tuple2<String, Long>> words(String line) {
    List<Tuple2<String, Long>> words = new ArrayList<>();
    for (StringTokenizer tokens = new StringTokenizer(line); tokens.hasMoreTokens(); ) {
      words.add(new Tuple2<>(tokens.nextToken(), 1L));
    }
    return words.iterator();
  }

  private static void countWordsInSql(SparkSession sql, int reducers, String in, String out) {
    sql.conf().set("spark.sql.shuffle.partitions", reducers);
    sql.read().text(in)
        .select(explode(split(col("value"), "[ \\t\\f]+")).as("word"))
        .where(col("word").notEqual(""))
        .groupBy("word").count()
        .select(concat_ws("\t", col("word"), col("count")))
        .write().text(out);
  }

  private static void sort(JavaSparkContext spark, int reducers, String in, String out) {
    spark.newAPIHadoopFile(in, TeraInputFormat.class, Text.class, Text.class, spark.hadoopConfiguration())
        .mapToPair(record -> new Tuple2<>(record._1.copyBytes(), record._2.copyBytes()))
        .repartitionAndSortWithinPartitions(new EvenRanges(reducers), (Comparator<byte[]> & Serializable) Arrays::compareUnsigned)
        .mapToPair(record -> new Tuple2<>(new Text(record._1), new Text(record._2)))
        .saveAsNewAPIHadoopFile(out, Text.class, Text.class, TeraOutputFormat.class);
  }

  /** Takes the keys to be uniform, which saves Spark the pass over the input that sampling costs it. */
  private static final class EvenRanges extends Partitioner {
    private static final long serialVersionUID = 1;
    private final int ranges;

    EvenRanges(int ranges) {
      this.ranges = ranges;
    }

    @Override
    public int numPartitions() {
      return ranges;
    }

    @Override
    public int getPartition(Object key) {
      return Byte.toUnsignedInt(((byte[]) key)[0]) * ranges / 256;
    }
  }
}
