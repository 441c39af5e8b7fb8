import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.security.Credentials;

/** Reads the token file args[0] and writes it again as args[1] in version 0 and args[2] in version 1. */
public class TokenFiles {
  public static void main(String[] args) throws Exception {
    Configuration conf = new Configuration();
    Credentials read = Credentials.readTokenStorageFile(new java.io.File(args[0]), conf);
    read.writeTokenStorageFile(new Path("file://" + args[1]), conf, Credentials.SerializedFormat.WRITABLE);
    read.writeTokenStorageFile(new Path("file://" + args[2]), conf, Credentials.SerializedFormat.PROTOBUF);
  }
}
