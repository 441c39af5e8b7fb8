import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.concat_ws;
import static org.apache.spark.sql.functions.explode;
import static org.apache.spark.sql.functions.split;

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
import org.apache.spark.sql.SparkSession;
import scala.Tuple2;

/** The benchmark's jobs for Spark: SparkJobs JOB REDUCERS IN OUT. */
public final class SparkJobs {
  public static void main(String[] args) {
    int reducers = Integer.parseInt(args[1]);
    try (JavaSparkContext spark = new JavaSparkContext(new SparkConf().setAppName(args[0]))) {
      switch (args[0]) {
        case "wordcount" -> countWords(spark, reducers, args[2], args[3]);
        case "wordcount-sql" -> countWordsInSql(reducers, args[2], args[3]);
        case "terasort" -> sort(spark, reducers, args[2], args[3]);
        default -> throw new IllegalArgumentException("no job is named " + args[0]);
      }
    }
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

  private static void countWordsInSql(int reducers, String in, String out) {
    SparkSession.builder().config("spark.sql.shuffle.partitions", reducers).getOrCreate()
        .read().text(in)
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
