import java.util.Arrays;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.AclEntry;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.protocol.ErasureCodingPolicy;
import org.apache.hadoop.io.erasurecode.ECSchema;

/**
 * As the superuser, makes the special directories under args[0]. Each erasure-coded one gets the first bytes of
 * the file args[1], at each of the sizes that follow.
 */
public class Special {
  public static void main(String[] args) throws Exception {
    Configuration conf = new Configuration();
    DistributedFileSystem fs = (DistributedFileSystem) FileSystem.get(conf);
    byte[] data = fs.open(new Path(args[1])).readAllBytes();
    for (ECSchema schema : new ECSchema[] {new ECSchema("xor", 2, 1), new ECSchema("rs", 2, 1)}) {
      Path dir = directory(fs, args[0], schema.getCodecName());
      ErasureCodingPolicy[] wanted = {new ErasureCodingPolicy(schema, 64 << 10)};
      String policy = fs.addErasureCodingPolicies(wanted)[0].getPolicy().getName();
      fs.enableErasureCodingPolicy(policy);
      fs.setErasureCodingPolicy(dir, policy);
      for (String size : Arrays.copyOfRange(args, 2, args.length)) {
        try (var out = fs.create(new Path(dir, size), false, 4096, (short) 1, 256 << 10)) {
          out.write(data, 0, Integer.parseInt(size));
        }
      }
    }
    fs.modifyAclEntries(directory(fs, args[0], "acl"), AclEntry.parseAclSpec("default:user:friend:rwx", true));
  }

  static Path directory(FileSystem fs, String parent, String name) throws Exception {
    Path dir = new Path(parent, name);
    fs.mkdirs(dir);
    fs.setPermission(dir, new FsPermission((short) 0777));
    return dir;
  }
}
