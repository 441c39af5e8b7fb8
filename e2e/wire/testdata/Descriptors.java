import java.io.FileOutputStream;
import java.io.OutputStream;
import org.apache.hadoop.thirdparty.protobuf.DescriptorProtos.FileDescriptorSet;
import org.apache.hadoop.thirdparty.protobuf.Descriptors.FileDescriptor;

/** Writes to args[0] the descriptors compiled into the classes that the other arguments name. */
public class Descriptors {
  public static void main(String[] args) throws Exception {
    FileDescriptorSet.Builder set = FileDescriptorSet.newBuilder();
    for (int i = 1; i < args.length; i++) {
      Object file = Class.forName(args[i]).getMethod("getDescriptor").invoke(null);
      set.addFile(((FileDescriptor) file).toProto());
    }
    try (OutputStream out = new FileOutputStream(args[0])) {
      set.build().writeTo(out);
    }
  }
}
