import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.security.PrivilegedExceptionAction;
import java.util.Arrays;
import org.apache.hadoop.mapred.JobClient;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.util.ToolRunner;
import org.apache.hadoop.yarn.client.cli.ApplicationCLI;

/** Runs the classes behind "mapred job" and "yarn application" for each line of: user, keytab, command, arguments. */
public class Session {
  public static void main(String[] unused) throws Exception {
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String line; (line = in.readLine()) != null; ) {
      String[] words = line.split("\t");
      int status = 1;
      try {
        UserGroupInformation user = UserGroupInformation.isSecurityEnabled()
            ? UserGroupInformation.loginUserFromKeytabAndReturnUGI(words[0], words[1])
            : UserGroupInformation.createRemoteUser(words[0]);
        status = user.doAs((PrivilegedExceptionAction<Integer>) () -> run(Arrays.copyOfRange(words, 2, words.length)));
      } catch (Exception e) {
        System.out.println(e);
      }
      System.out.println("\nexit status " + status);
    }
  }

  static int run(String[] args) throws Exception {
    if (args[0].equals("job")) {
      return ToolRunner.run(new JobClient(), Arrays.copyOfRange(args, 1, args.length));
    }
    ApplicationCLI cli = new ApplicationCLI();
    cli.setSysOutPrintStream(System.out);
    cli.setSysErrPrintStream(System.out);
    return ToolRunner.run(cli, args);
  }
}
