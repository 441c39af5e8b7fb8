package example;

import java.util.Arrays;
import java.util.TreeSet;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** Writes a file with a replica on every worker, and prints where the replicas are. */
public class Blocks {
  public static void main(String[] args) throws Exception {
    FileSystem fs = FileSystem.get(new Configuration());
    Path path = new Path(args[0]);
    try (FSDataOutputStream out = fs.create(path, (short) 3)) {
      out.write(1);
    }
    TreeSet<String> places = new TreeSet<>();
    while (places.size() < 3) {
      places.addAll(Arrays.asList(fs.getFileBlockLocations(path, 0, 1)[0].getTopologyPaths()));
    }
    System.out.print(String.join(" ", places));
  }
}
