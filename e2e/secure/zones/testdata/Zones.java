import java.net.URI;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.Random;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.crypto.key.KeyProvider;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.client.CreateEncryptionZoneFlag;
import org.apache.hadoop.hdfs.client.HdfsAdmin;

/**
 * Runs each argument as a command: zone:PATH:KEY:BITS, roll:KEY, write:PATH and digest:PATH. The last two print the
 * SHA-256 of the file and the version of the zone's key that it has.
 */
public class Zones {
  public static void main(String[] args) throws Exception {
    Configuration conf = new Configuration();
    DistributedFileSystem fs = (DistributedFileSystem) new Path("/").getFileSystem(conf);
    URI uri = fs.getUri();
    KeyProvider keys = fs.getKeyProvider();
    for (String arg : args) {
      String[] words = arg.split(":");
      Path path = new Path(words[1]);
      switch (words[0]) {
        case "zone" -> {
          if (keys.getMetadata(words[2]) == null) {
            keys.createKey(words[2], new KeyProvider.Options(conf).setBitLength(Integer.parseInt(words[3])));
          }
          fs.mkdirs(path);
          fs.setPermission(path, new FsPermission((short) 0777));
          new HdfsAdmin(uri, conf).createEncryptionZone(path, words[2],
              java.util.EnumSet.of(CreateEncryptionZoneFlag.PROVISION_TRASH));
        }
        case "roll" -> keys.rollNewVersion(words[1]);
        case "write" -> {
          byte[] data = new byte[2_500_003];
          new Random(1).nextBytes(data);
          try (var out = fs.create(path, false, 4096, (short) 2, 1 << 20)) {
            out.write(data);
          }
          digest(fs, path);
        }
        case "digest" -> digest(fs, path);
        default -> throw new IllegalArgumentException(arg);
      }
    }
  }

  static void digest(DistributedFileSystem fs, Path path) throws Exception {
    try (var in = fs.open(path)) {
      byte[] sum = MessageDigest.getInstance("SHA-256").digest(in.readAllBytes());
      var info = new HdfsAdmin(fs.getUri(), fs.getConf()).getFileEncryptionInfo(path);
      System.out.println(HexFormat.of().formatHex(sum) + " " + info.getEzKeyVersionName());
    }
  }
}
