import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Base64;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.mapred.JobConf;

/** Answers each line of the file args[0], which is a kind of question and its words, with a line in base64. */
public class Settings {
  public static void main(String[] args) throws Exception {
    HdfsConfiguration.init(); // these two register their old names
    new JobConf();
    for (String line : Files.readAllLines(Paths.get(args[0]))) {
      String answer;
      try {
        answer = String.valueOf(answer(line.split("\t", -1)));
      } catch (RuntimeException e) {
        answer = "error";
      }
      System.out.println(Base64.getEncoder().encodeToString(answer.getBytes(StandardCharsets.UTF_8)));
    }
  }

  static Object answer(String[] words) {
    Configuration conf = new Configuration(false);
    if (words[0].equals("get")) {
      for (int i = 2; i < words.length; i++) {
        conf.addResource(new Path(words[i]));
      }
      return conf.get(words[1]);
    }
    if (words[0].equals("alias")) {
      conf.set(words[1], "same");
      return conf.get(words[2]);
    }
    conf.set("k", words[1]);
    conf.set(FsPermission.UMASK_LABEL, words[1]);
    return switch (words[0]) {
      case "int" -> (Object) conf.getInt("k", 0);
      case "size" -> (Object) conf.getLongBytes("k", 0);
      case "millis" -> (Object) conf.getTimeDuration("k", 0, TimeUnit.MILLISECONDS);
      case "mode" -> (Object) FsPermission.getDirDefault().applyUMask(FsPermission.getUMask(conf)).toShort();
      default -> throw new Error(words[0]);
    };
  }
}
