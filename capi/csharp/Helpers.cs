// What makes the generated bindings in Shockfront.cs pleasant to call.

using System;
using System.Runtime.InteropServices;

namespace Shockfront
{
    /// <summary>For <c>ShockWorldDef.spawn</c>. Keep the delegate alive for as long as the world.</summary>
    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    public unsafe delegate void ShockSpawnFn(void* user, ShockTask task);

    /// <summary>For <c>ShockFractureDef.progress</c>.</summary>
    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    public unsafe delegate void ShockProgressFn(void* user, float share);

    /// <summary>A call that failed.</summary>
    public sealed class ShockException : Exception
    {
        public ShockStatus Status { get; }

        public ShockException(ShockStatus status, string message) : base(message) => Status = status;
    }

    public static unsafe class ShockStatusExtensions
    {
        /// <summary>Throws, with the library's message, unless the call succeeded. Use it on the call's thread.</summary>
        public static void Check(this ShockStatus status)
        {
            if (status == ShockStatus.Ok) return;
            byte* message = null;
            Native.shock_last_error(&message);
            throw new ShockException(status, Marshal.PtrToStringUTF8((IntPtr)message));
        }
    }

    public partial struct ShockVec3
    {
        public ShockVec3(float x, float y, float z) => (this.x, this.y, this.z) = (x, y, z);
    }

    public partial struct ShockPlacement
    {
        /// <summary>A translation alone. A zeroed placement is refused.</summary>
        public static ShockPlacement At(ShockVec3 translation) =>
            new ShockPlacement { translation = translation, rotation = new ShockQuat { w = 1 }, scale = 1 };
    }

    public partial struct ShockOptionalFloat
    {
        public static implicit operator ShockOptionalFloat(float value) => new() { is_set = 1, value = value };

        public float? Get() => is_set != 0 ? value : null;
    }

    public partial struct ShockOptionalUint
    {
        public static implicit operator ShockOptionalUint(uint value) => new() { is_set = 1, value = value };

        public uint? Get() => is_set != 0 ? value : null;
    }

    public partial struct ShockOptionalSize
    {
        public static implicit operator ShockOptionalSize(nuint value) => new() { is_set = 1, value = value };

        public nuint? Get() => is_set != 0 ? value : null;
    }

    public partial struct ShockOptionalObject
    {
        public static implicit operator ShockOptionalObject(ShockObject value) => new() { is_set = 1, value = value };

        public ShockObject? Get() => is_set != 0 ? value : null;
    }

    public partial struct ShockOptionalGraph
    {
        public ShockGraph? Get() => is_set != 0 ? value : null;
    }

    public partial struct ShockOptionalAttachment
    {
        public static implicit operator ShockOptionalAttachment(ShockAttachment value) => new() { is_set = 1, value = value };

        public ShockAttachment? Get() => is_set != 0 ? value : null;
    }
}
