using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Threading.Tasks;

namespace Deemster.Tests
{
    /// <summary>Marks a static method that needs no server. It may return a Task.</summary>
    [AttributeUsage(AttributeTargets.Method)]
    internal sealed class TestAttribute : Attribute { }

    /// <summary>Marks a static method that a Go test runs by name. Its parameters are texts, numbers or bools.</summary>
    [AttributeUsage(AttributeTargets.Method)]
    internal sealed class ScenarioAttribute : Attribute { }

    /// <summary>
    /// <c>test [TEXT...]</c> runs the tests whose Class.Method holds one of the texts, or all of them.
    /// <c>scenario NAME [ARGUMENT...]</c> runs the scenario whose name is Method or Class.Method.
    /// </summary>
    internal static class Program
    {
        private static int Main(string[] args)
        {
            int status = Run(args);
            if (Rig.IsMono)
            {
                // Mono raises this once the foreground threads have ended. It would then abort its own thread for sockets, and
                // it crashes if that one is still reporting the last read.
                AppDomain.CurrentDomain.ProcessExit += (_, _) => ExitAtOnce(status);
            }
            return status;
        }

        [DllImport("libc", EntryPoint = "_exit")]
        private static extern void ExitAtOnce(int status);

        private static int Run(string[] args)
        {
            if (args.Length >= 2 && args[0] == "scenario")
            {
                return RunScenario(args[1], args.Skip(2).ToArray());
            }
            if (args.Length == 0 || args[0] == "test")
            {
                return RunTests(args.Skip(1).ToArray());
            }
            return Fail("usage: Deemster.Tests test [TEXT...] | scenario NAME [ARGUMENT...]");
        }

        private static int RunTests(string[] filters)
        {
            var tests = Marked<TestAttribute>().Where(test => filters.Length == 0 || filters.Any(NameOf(test).Contains)).ToList();
            if (tests.Count == 0)
            {
                return Fail("no test matches");
            }
            int failed = tests.Count(test => !Passes(test, Array.Empty<string>()));
            Console.WriteLine($"{tests.Count - failed} passed, {failed} failed");
            return failed == 0 ? 0 : 1;
        }

        private static int RunScenario(string name, string[] arguments)
        {
            var found = Marked<ScenarioAttribute>().Where(scenario => scenario.Name == name || NameOf(scenario) == name).ToList();
            if (found.Count != 1)
            {
                return Fail($"{found.Count} scenarios are named {name}");
            }
            return Passes(found[0], arguments) ? 0 : 1;
        }

        // Instance methods are found too, so that a test which lacks its "static" fails and is not passed over.
        public static IEnumerable<MethodInfo> Marked<T>() where T : Attribute
        {
            const BindingFlags all = BindingFlags.Static | BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic;
            return typeof(Program).Assembly.GetTypes()
                .SelectMany(type => type.GetMethods(all))
                .Where(method => method.IsDefined(typeof(T)))
                .OrderBy(NameOf, StringComparer.Ordinal);
        }

        public static string NameOf(MethodInfo method) => $"{method.DeclaringType!.Name}.{method.Name}";

        public static bool Passes(MethodInfo method, string[] arguments)
        {
            try
            {
                var parameters = method.GetParameters();
                Check.Equal(arguments.Length, parameters.Length, "the number of arguments");
                object Parse(string text, int i) => Convert.ChangeType(text, parameters[i].ParameterType, CultureInfo.InvariantCulture);
                if (method.Invoke(null, arguments.Select(Parse).ToArray()) is Task task)
                {
                    task.GetAwaiter().GetResult();
                }
                return true;
            }
            catch (Exception error)
            {
                Fail($"FAIL {NameOf(method)}: {(error is TargetInvocationException ? error.InnerException : error)}");
                return false;
            }
        }

        private static int Fail(string message)
        {
            Console.Error.WriteLine(message);
            return 1;
        }
    }
}
