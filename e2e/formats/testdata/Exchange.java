import java.io.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.*;
import org.apache.avro.Schema;
import org.apache.avro.file.CodecFactory;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FsShell;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.*;
import org.apache.hadoop.io.compress.*;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.*;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.FileSplit;
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl;
import org.apache.hadoop.util.ReflectionUtils;

/**
 * Reads and writes files with Hadoop's own classes. DIR/requests has a request on each line: a verb, its
 * arguments and any settings as -Dname=value, between tabs. What request N prints goes to DIR/N.out.
 */
public class Exchange {
  static final HexFormat HEX = HexFormat.of();

  public static void main(String[] args) throws Exception {
    Configuration site = new JobConf();
    site.size(); // loads the files once, for all the copies
    int number = 0;
    for (String request : Files.readAllLines(Paths.get(args[0], "requests"))) {
      Configuration conf = new Configuration(site);
      List<String> words = new ArrayList<>();
      for (String word : request.split("\t")) {
        if (word.startsWith("-D")) {
          conf.set(word.substring(2, word.indexOf('=')), word.substring(word.indexOf('=') + 1));
        } else {
          words.add(word);
        }
      }
      OutputStream file = new BufferedOutputStream(new FileOutputStream(args[0] + "/" + number++ + ".out"));
      try (PrintStream out = new PrintStream(file, false, StandardCharsets.UTF_8)) {
        try {
          serve(conf, words.toArray(new String[0]), out);
        } catch (Exception e) {
          out.print("FAILED ");
          e.printStackTrace(out);
        }
      }
    }
    System.exit(0);
  }

  static void serve(Configuration conf, String[] w, PrintStream out) throws Exception {
    switch (w[0]) {
      case "put" -> put(conf, w[1], new Path(w[2]));
      case "sequence" -> sequence(conf, w[1], new Path(w[2]), w[3], w[4]);
      case "mapfile" -> mapFile(conf, w[1], new Path(w[2]));
      case "avro" -> avro(conf, new Path(w[1]), w[2], w[3], Arrays.copyOfRange(w, 4, w.length));
      case "read" -> read(conf, w[1], w[2], out);
      case "oldsplits" -> oldSplits(new JobConf(conf), w[1], out);
      case "keys" -> keys(conf, new Path(w[1]), out);
      case "text" -> text(conf, w[1], out);
      default -> throw new IllegalArgumentException(w[0]);
    }
  }

  static OutputStream create(Configuration conf, Path path) throws IOException {
    return path.getFileSystem(conf).create(path, false, 4096, (short) 2, conf.getLongBytes("dfs.blocksize", 1 << 27));
  }

  /** Copies a local file in one write, through the codec that the new name implies. */
  static void put(Configuration conf, String local, Path path) throws IOException {
    CompressionCodec codec = new CompressionCodecFactory(conf).getCodec(path);
    OutputStream file = create(conf, path);
    try (OutputStream out = codec == null ? file : codec.createOutputStream(file)) {
      out.write(Files.readAllBytes(Paths.get(local)));
    }
  }

  /** Stores the lines of a local file under their numbers. */
  static void sequence(Configuration conf, String local, Path path, String type, String codec) throws IOException {
    SequenceFile.Metadata metadata = new SequenceFile.Metadata();
    metadata.set(new Text("writer"), new Text("Java"));
    try (SequenceFile.Writer w = SequenceFile.createWriter(conf, SequenceFile.Writer.file(path),
        SequenceFile.Writer.keyClass(LongWritable.class), SequenceFile.Writer.valueClass(Text.class),
        SequenceFile.Writer.metadata(metadata), SequenceFile.Writer.compression(
            SequenceFile.CompressionType.valueOf(type), new CompressionCodecFactory(conf).getCodecByName(codec)))) {
      long number = 0;
      for (String line : Files.readAllLines(Paths.get(local))) {
        w.append(new LongWritable(number++), new Text(line));
      }
      w.sync();
    }
  }

  static void mapFile(Configuration conf, String local, Path path) throws IOException {
    try (MapFile.Writer w = new MapFile.Writer(conf, path,
        MapFile.Writer.keyClass(LongWritable.class), MapFile.Writer.valueClass(Text.class))) {
      long number = 0;
      for (String line : Files.readAllLines(Paths.get(local))) {
        w.append(new LongWritable(number++), new Text(line));
      }
    }
  }

  static void avro(Configuration conf, Path path, String codec, String schemaText, String[] records) throws IOException {
    Schema schema = new Schema.Parser().parse(schemaText);
    try (DataFileWriter<Object> w = new DataFileWriter<>(new GenericDatumWriter<>(schema))) {
      w.setCodec(CodecFactory.fromString(codec)).create(schema, create(conf, path));
      for (String json : records) {
        w.append(new GenericDatumReader<>(schema).read(null, DecoderFactory.get().jsonDecoder(schema, json)));
      }
    }
  }

  /** Prints each split of an input format, and after it the bytes of its records. */
  static void read(Configuration conf, String name, String paths, PrintStream out) throws Exception {
    Job job = Job.getInstance(conf);
    FileInputFormat.setInputPaths(job, paths);
    InputFormat<?, ?> format = (InputFormat<?, ?>) ReflectionUtils.newInstance(
        Class.forName("org.apache.hadoop.mapreduce.lib.input." + name), conf);
    TaskAttemptContext context = new TaskAttemptContextImpl(job.getConfiguration(), new TaskAttemptID());
    for (InputSplit split : format.getSplits(job)) {
      printSplit(split instanceof FileSplit file ? file : null, out);
      try (RecordReader<?, ?> r = format.createRecordReader(split, context)) {
        r.initialize(split, context);
        while (r.nextKeyValue()) {
          out.println(plain(r.getCurrentKey()) + " " + plain(r.getCurrentValue()));
        }
      }
    }
  }

  static void oldSplits(JobConf conf, String paths, PrintStream out) throws IOException {
    org.apache.hadoop.mapred.FileInputFormat.setInputPaths(conf, paths);
    for (org.apache.hadoop.mapred.InputSplit s : conf.getInputFormat().getSplits(conf, conf.getNumMapTasks())) {
      org.apache.hadoop.mapred.FileSplit file = (org.apache.hadoop.mapred.FileSplit) s;
      printSplit(new FileSplit(file.getPath(), file.getStart(), file.getLength(), file.getLocations()), out);
    }
  }

  static void printSplit(FileSplit s, PrintStream out) throws IOException {
    if (s == null) {
      out.println("split");
      return;
    }
    out.println("split " + s.getPath().toUri().getPath() + " " + s.getStart() + " " + s.getLength() + " "
        + new TreeSet<>(Arrays.asList(s.getLocations())).toString().replace(",", ""));
  }

  static String plain(Object v) {
    return v instanceof BinaryComparable b ? HEX.formatHex(b.getBytes(), 0, b.getLength()) : v.toString();
  }

  /** Prints the keys of a SequenceFile as Java would sort them, each with its partition of 7 and its text. */
  @SuppressWarnings({"rawtypes", "unchecked"})
  static void keys(Configuration conf, Path path, PrintStream out) throws Exception {
    List<WritableComparable> keys = new ArrayList<>();
    try (SequenceFile.Reader r = new SequenceFile.Reader(conf, SequenceFile.Reader.file(path))) {
      for (Object key; (key = r.next((Object) null)) != null;) {
        keys.add((WritableComparable) key);
      }
    }
    WritableComparator order = WritableComparator.get(keys.get(0).getClass());
    keys.sort((a, b) -> {
      byte[] x = WritableUtils.toByteArray(a), y = WritableUtils.toByteArray(b);
      return order.compare(x, 0, x.length, y, 0, y.length);
    });
    for (WritableComparable key : keys) {
      out.println(new org.apache.hadoop.mapreduce.lib.partition.HashPartitioner().getPartition(key, null, 7) + "\t" + key);
    }
  }

  static void text(Configuration conf, String path, PrintStream out) throws Exception {
    PrintStream saved = System.out;
    System.setOut(out);
    try {
      if (new FsShell(conf).run(new String[] {"-text", path}) != 0) {
        throw new IOException("hadoop fs -text " + path);
      }
    } finally {
      System.setOut(saved);
    }
  }
}
